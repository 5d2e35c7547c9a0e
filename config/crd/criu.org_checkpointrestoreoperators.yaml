---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.18.0
  name: checkpointrestoreoperators.criu.org
spec:
  group: criu.org
  names:
    kind: CheckpointRestoreOperator
    listKind: CheckpointRestoreOperatorList
    plural: checkpointrestoreoperators
    singular: checkpointrestoreoperator
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Accepted")].status
      name: Accepted
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.applyPoliciesImmediately
      name: Immediate
      type: boolean
    - jsonPath: .spec.dryRun
      name: Dry Run
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.checkpointDirectory
      name: Directory
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          CheckpointRestoreOperator limits the container checkpoint archives that stay
          on each node. It is obeyed only in Velero's namespace.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: |-
              CheckpointRestoreOperatorSpec holds the retention policies. An archive falls
              under the most specific one alone: container, Pod, namespace, global. A limit
              that is unset or zero is no limit, and every limit holds per node.
            properties:
              applyPoliciesImmediately:
                description: |-
                  ApplyPoliciesImmediately makes a change take effect at once. Otherwise it
                  takes effect on a node when the next archive is written there.
                type: boolean
              checkpointDirectory:
                description: |-
                  CheckpointDirectory is the folder of archives, which must lie within the
                  controller's --checkpoint-dir. Unset, it is /var/lib/kubelet/checkpoints
                  where that does, and otherwise --checkpoint-dir itself.
                maxLength: 4096
                pattern: ^(/.*)?$
                type: string
              containerPolicies:
                description: ContainerPolicies each cover the archives of one container.
                items:
                  description: ContainerPolicy limits the archives of one container.
                  properties:
                    container:
                      description: Container is the container's exact name.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    maxAge:
                      description: MaxAge deletes older archives, except a container's
                        newest while its Pod may exist.
                      pattern: ^(0|([0-9]{1,9}(y|w|d|h|m|s|ms)){1,7})$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must be 0 or a positive duration with a unit, such
                          as 12h or 7d
                        rule: type(self) in [string] || self == 0
                    maxCheckpointSize:
                      description: MaxCheckpointSize deletes every larger archive,
                        the newest too.
                      pattern: ^(0|[1-9][0-9]{6,18}|[0-9]{1,15}(\.[0-9]{1,9})?([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2}))$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: 'must be 0 or a positive size with a unit: for six
                          megabytes write 6Mi, not 6'
                        rule: type(self) in [string] || self == 0 || self >= 1000000
                    maxCheckpoints:
                      description: MaxCheckpoints is the most archives that stay under
                        this policy. The newest always does.
                      format: int64
                      minimum: 0
                      type: integer
                    maxTotalSize:
                      description: MaxTotalSize is the most space that the archives
                        under this policy take. The newest always stays.
                      pattern: ^(0|[1-9][0-9]{6,18}|[0-9]{1,15}(\.[0-9]{1,9})?([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2}))$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: 'must be 0 or a positive size with a unit: for six
                          megabytes write 6Mi, not 6'
                        rule: type(self) in [string] || self == 0 || self >= 1000000
                    namespace:
                      description: Namespace is the Pod's namespace.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    pod:
                      description: Pod is the Pod's exact name.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                      type: string
                    retainOrphan:
                      description: |-
                        RetainOrphan, when false, deletes the archives of a Pod that is gone. In a
                        namespace policy it deletes them only when the namespace is gone. Unset means true.
                      type: boolean
                  required:
                  - container
                  - namespace
                  - pod
                  type: object
                maxItems: 10000
                type: array
                x-kubernetes-list-map-keys:
                - namespace
                - pod
                - container
                x-kubernetes-list-type: map
              deleteIncompleteAfter:
                description: |-
                  DeleteIncompleteAfter deletes an archive that was cut short, once it has
                  been unchanged for this long. Unset, such archives stay.
                pattern: ^(0|([0-9]{1,9}(y|w|d|h|m|s|ms)){1,7})$
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be 0 or a positive duration with a unit, such as 12h
                    or 7d
                  rule: type(self) in [string] || self == 0
              dryRun:
                description: DryRun reports what would be deleted, and deletes nothing.
                type: boolean
              globalPolicy:
                description: GlobalPolicy covers the archives that no other policy
                  covers.
                properties:
                  maxAge:
                    description: MaxAge deletes older archives, except a container's
                      newest while its Pod may exist.
                    pattern: ^(0|([0-9]{1,9}(y|w|d|h|m|s|ms)){1,7})$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be 0 or a positive duration with a unit, such
                        as 12h or 7d
                      rule: type(self) in [string] || self == 0
                  maxCheckpointSize:
                    description: MaxCheckpointSize deletes every larger archive, the
                      newest too.
                    pattern: ^(0|[1-9][0-9]{6,18}|[0-9]{1,15}(\.[0-9]{1,9})?([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2}))$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: 'must be 0 or a positive size with a unit: for six
                        megabytes write 6Mi, not 6'
                      rule: type(self) in [string] || self == 0 || self >= 1000000
                  maxCheckpointsPerContainer:
                    description: MaxCheckpointsPerContainer is the most archives that
                      one container keeps.
                    format: int64
                    minimum: 0
                    type: integer
                  maxCheckpointsPerNamespace:
                    description: MaxCheckpointsPerNamespace is the most archives that
                      one namespace keeps.
                    format: int64
                    minimum: 0
                    type: integer
                  maxCheckpointsPerPod:
                    description: MaxCheckpointsPerPod is the most archives that one
                      Pod keeps.
                    format: int64
                    minimum: 0
                    type: integer
                  maxTotalSizePerContainer:
                    description: MaxTotalSizePerContainer is the most space that one
                      container's archives take.
                    pattern: ^(0|[1-9][0-9]{6,18}|[0-9]{1,15}(\.[0-9]{1,9})?([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2}))$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: 'must be 0 or a positive size with a unit: for six
                        megabytes write 6Mi, not 6'
                      rule: type(self) in [string] || self == 0 || self >= 1000000
                  maxTotalSizePerNamespace:
                    description: MaxTotalSizePerNamespace is the most space that one
                      namespace's archives take.
                    pattern: ^(0|[1-9][0-9]{6,18}|[0-9]{1,15}(\.[0-9]{1,9})?([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2}))$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: 'must be 0 or a positive size with a unit: for six
                        megabytes write 6Mi, not 6'
                      rule: type(self) in [string] || self == 0 || self >= 1000000
                  maxTotalSizePerNode:
                    description: MaxTotalSizePerNode is the most space that all archives
                      under the global policy take.
                    pattern: ^(0|[1-9][0-9]{6,18}|[0-9]{1,15}(\.[0-9]{1,9})?([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2}))$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: 'must be 0 or a positive size with a unit: for six
                        megabytes write 6Mi, not 6'
                      rule: type(self) in [string] || self == 0 || self >= 1000000
                  maxTotalSizePerPod:
                    description: MaxTotalSizePerPod is the most space that one Pod's
                      archives take.
                    pattern: ^(0|[1-9][0-9]{6,18}|[0-9]{1,15}(\.[0-9]{1,9})?([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2}))$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: 'must be 0 or a positive size with a unit: for six
                        megabytes write 6Mi, not 6'
                      rule: type(self) in [string] || self == 0 || self >= 1000000
                  retainOrphan:
                    description: |-
                      RetainOrphan, when false, deletes the archives of a Pod that is gone. In a
                      namespace policy it deletes them only when the namespace is gone. Unset means true.
                    type: boolean
                type: object
              namespacePolicies:
                description: NamespacePolicies each cover the archives of one namespace
                  that no Pod or container policy covers.
                items:
                  description: NamespacePolicy limits the total over a namespace's
                    Pods.
                  properties:
                    maxAge:
                      description: MaxAge deletes older archives, except a container's
                        newest while its Pod may exist.
                      pattern: ^(0|([0-9]{1,9}(y|w|d|h|m|s|ms)){1,7})$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must be 0 or a positive duration with a unit, such
                          as 12h or 7d
                        rule: type(self) in [string] || self == 0
                    maxCheckpointSize:
                      description: MaxCheckpointSize deletes every larger archive,
                        the newest too.
                      pattern: ^(0|[1-9][0-9]{6,18}|[0-9]{1,15}(\.[0-9]{1,9})?([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2}))$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: 'must be 0 or a positive size with a unit: for six
                          megabytes write 6Mi, not 6'
                        rule: type(self) in [string] || self == 0 || self >= 1000000
                    maxCheckpoints:
                      description: MaxCheckpoints is the most archives that stay under
                        this policy. The newest always does.
                      format: int64
                      minimum: 0
                      type: integer
                    maxTotalSize:
                      description: MaxTotalSize is the most space that the archives
                        under this policy take. The newest always stays.
                      pattern: ^(0|[1-9][0-9]{6,18}|[0-9]{1,15}(\.[0-9]{1,9})?([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2}))$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: 'must be 0 or a positive size with a unit: for six
                          megabytes write 6Mi, not 6'
                        rule: type(self) in [string] || self == 0 || self >= 1000000
                    namespace:
                      description: Namespace is the namespace's exact name.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    retainOrphan:
                      description: |-
                        RetainOrphan, when false, deletes the archives of a Pod that is gone. In a
                        namespace policy it deletes them only when the namespace is gone. Unset means true.
                      type: boolean
                  required:
                  - namespace
                  type: object
                maxItems: 10000
                type: array
                x-kubernetes-list-map-keys:
                - namespace
                x-kubernetes-list-type: map
              podPolicies:
                description: PodPolicies each cover the archives of one Pod that no
                  container policy covers.
                items:
                  description: PodPolicy limits the total over a Pod's containers.
                  properties:
                    maxAge:
                      description: MaxAge deletes older archives, except a container's
                        newest while its Pod may exist.
                      pattern: ^(0|([0-9]{1,9}(y|w|d|h|m|s|ms)){1,7})$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must be 0 or a positive duration with a unit, such
                          as 12h or 7d
                        rule: type(self) in [string] || self == 0
                    maxCheckpointSize:
                      description: MaxCheckpointSize deletes every larger archive,
                        the newest too.
                      pattern: ^(0|[1-9][0-9]{6,18}|[0-9]{1,15}(\.[0-9]{1,9})?([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2}))$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: 'must be 0 or a positive size with a unit: for six
                          megabytes write 6Mi, not 6'
                        rule: type(self) in [string] || self == 0 || self >= 1000000
                    maxCheckpoints:
                      description: MaxCheckpoints is the most archives that stay under
                        this policy. The newest always does.
                      format: int64
                      minimum: 0
                      type: integer
                    maxTotalSize:
                      description: MaxTotalSize is the most space that the archives
                        under this policy take. The newest always stays.
                      pattern: ^(0|[1-9][0-9]{6,18}|[0-9]{1,15}(\.[0-9]{1,9})?([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2}))$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: 'must be 0 or a positive size with a unit: for six
                          megabytes write 6Mi, not 6'
                        rule: type(self) in [string] || self == 0 || self >= 1000000
                    namespace:
                      description: Namespace is the Pod's namespace.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    pod:
                      description: Pod is the Pod's exact name.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                      type: string
                    retainOrphan:
                      description: |-
                        RetainOrphan, when false, deletes the archives of a Pod that is gone. In a
                        namespace policy it deletes them only when the namespace is gone. Unset means true.
                      type: boolean
                  required:
                  - namespace
                  - pod
                  type: object
                maxItems: 10000
                type: array
                x-kubernetes-list-map-keys:
                - namespace
                - pod
                x-kubernetes-list-type: map
            type: object
          status:
            description: CheckpointRestoreOperatorStatus is shared by the controllers
              on all nodes.
            properties:
              conditions:
                description: Conditions are Accepted and Ready.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              nodes:
                description: Nodes lists at most 20 nodes that have a problem. A healthy
                  node is not listed.
                items:
                  description: NodeProblem says why one node cannot meet the policy.
                  properties:
                    message:
                      description: Message is the cause in full.
                      type: string
                    name:
                      description: Name is the node's name.
                      type: string
                    reason:
                      description: Reason is the cause in one word.
                      type: string
                    reportedAt:
                      description: ReportedAt is renewed every hour while the problem
                        lasts, so that the entry of a node that has left can expire.
                      format: date-time
                      type: string
                  required:
                  - message
                  - name
                  - reason
                  - reportedAt
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              observedGeneration:
                description: ObservedGeneration is the generation that the conditions
                  describe.
                format: int64
                type: integer
              policyChangedAt:
                description: |-
                  PolicyChangedAt is when this generation was accepted. Without
                  applyPoliciesImmediately, a node waits for an archive modified after it.
                format: date-time
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
