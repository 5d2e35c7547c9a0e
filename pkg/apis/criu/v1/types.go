package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DefaultCheckpointDirectory is where a kubelet with the default root folder writes checkpoints.
const DefaultCheckpointDirectory = "/var/lib/kubelet/checkpoints"

// The types of a resource's conditions.
const (
	// ConditionAccepted is true when the resource is obeyed. While it is false, the resource deletes nothing.
	ConditionAccepted = "Accepted"
	// ConditionReady is true when the resource is accepted and no node reports a problem.
	ConditionReady = "Ready"
)

// CheckpointRestoreOperator limits the container checkpoint archives that stay
// on each node. It is obeyed only in Velero's namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Accepted",type=string,JSONPath=`.status.conditions[?(@.type=="Accepted")].status`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Immediate",type=boolean,JSONPath=`.spec.applyPoliciesImmediately`
// +kubebuilder:printcolumn:name="Dry Run",type=boolean,JSONPath=`.spec.dryRun`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Directory",type=string,JSONPath=`.spec.checkpointDirectory`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type CheckpointRestoreOperator struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   CheckpointRestoreOperatorSpec   `json:"spec,omitempty"`
	Status CheckpointRestoreOperatorStatus `json:"status,omitempty"`
}

// CheckpointRestoreOperatorList is a list of CheckpointRestoreOperator resources.
//
// +kubebuilder:object:root=true
type CheckpointRestoreOperatorList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []CheckpointRestoreOperator `json:"items"`
}

// CheckpointRestoreOperatorSpec holds the retention policies. An archive falls
// under the most specific one alone: container, Pod, namespace, global. A limit
// that is unset or zero is no limit, and every limit holds per node.
type CheckpointRestoreOperatorSpec struct {
	// CheckpointDirectory is the folder of archives, which must lie within the
	// controller's --checkpoint-dir. Unset, it is /var/lib/kubelet/checkpoints
	// where that does, and otherwise --checkpoint-dir itself.
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:Pattern=`^(/.*)?$`
	CheckpointDirectory string `json:"checkpointDirectory,omitempty"`

	// ApplyPoliciesImmediately makes a change take effect at once. Otherwise it
	// takes effect on a node when the next archive is written there.
	ApplyPoliciesImmediately bool `json:"applyPoliciesImmediately,omitempty"`

	// DryRun reports what would be deleted, and deletes nothing.
	DryRun bool `json:"dryRun,omitempty"`

	// DeleteIncompleteAfter deletes an archive that was cut short, once it has
	// been unchanged for this long. Unset, such archives stay.
	DeleteIncompleteAfter Duration `json:"deleteIncompleteAfter,omitempty"`

	// GlobalPolicy covers the archives that no other policy covers.
	GlobalPolicy GlobalPolicy `json:"globalPolicy,omitempty"`

	// ContainerPolicies each cover the archives of one container.
	// +listType=map
	// +listMapKey=namespace
	// +listMapKey=pod
	// +listMapKey=container
	// +kubebuilder:validation:MaxItems=10000
	ContainerPolicies []ContainerPolicy `json:"containerPolicies,omitempty"`

	// PodPolicies each cover the archives of one Pod that no container policy covers.
	// +listType=map
	// +listMapKey=namespace
	// +listMapKey=pod
	// +kubebuilder:validation:MaxItems=10000
	PodPolicies []PodPolicy `json:"podPolicies,omitempty"`

	// NamespacePolicies each cover the archives of one namespace that no Pod or container policy covers.
	// +listType=map
	// +listMapKey=namespace
	// +kubebuilder:validation:MaxItems=10000
	NamespacePolicies []NamespacePolicy `json:"namespacePolicies,omitempty"`
}

// GlobalPolicy applies its container, Pod, namespace and node limits in that order.
type GlobalPolicy struct {
	// MaxCheckpointsPerContainer is the most archives that one container keeps.
	// +kubebuilder:validation:Minimum=0
	MaxCheckpointsPerContainer int64 `json:"maxCheckpointsPerContainer,omitempty"`
	// MaxCheckpointsPerPod is the most archives that one Pod keeps.
	// +kubebuilder:validation:Minimum=0
	MaxCheckpointsPerPod int64 `json:"maxCheckpointsPerPod,omitempty"`
	// MaxCheckpointsPerNamespace is the most archives that one namespace keeps.
	// +kubebuilder:validation:Minimum=0
	MaxCheckpointsPerNamespace int64 `json:"maxCheckpointsPerNamespace,omitempty"`

	// MaxTotalSizePerContainer is the most space that one container's archives take.
	MaxTotalSizePerContainer Size `json:"maxTotalSizePerContainer,omitempty"`
	// MaxTotalSizePerPod is the most space that one Pod's archives take.
	MaxTotalSizePerPod Size `json:"maxTotalSizePerPod,omitempty"`
	// MaxTotalSizePerNamespace is the most space that one namespace's archives take.
	MaxTotalSizePerNamespace Size `json:"maxTotalSizePerNamespace,omitempty"`
	// MaxTotalSizePerNode is the most space that all archives under the global policy take.
	MaxTotalSizePerNode Size `json:"maxTotalSizePerNode,omitempty"`

	ArchiveLimits `json:",inline"`
}

// ContainerPolicy limits the archives of one container.
type ContainerPolicy struct {
	// Namespace is the Pod's namespace.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`
	// Pod is the Pod's exact name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Pod string `json:"pod"`
	// Container is the container's exact name.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Container string `json:"container"`

	Limits `json:",inline"`
}

// PodPolicy limits the total over a Pod's containers.
type PodPolicy struct {
	// Namespace is the Pod's namespace.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`
	// Pod is the Pod's exact name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Pod string `json:"pod"`

	Limits `json:",inline"`
}

// NamespacePolicy limits the total over a namespace's Pods.
type NamespacePolicy struct {
	// Namespace is the namespace's exact name.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`

	Limits `json:",inline"`
}

// Limits are the limits of a container, Pod or namespace policy.
type Limits struct {
	// MaxCheckpoints is the most archives that stay under this policy. The newest always does.
	// +kubebuilder:validation:Minimum=0
	MaxCheckpoints int64 `json:"maxCheckpoints,omitempty"`
	// MaxTotalSize is the most space that the archives under this policy take. The newest always stays.
	MaxTotalSize Size `json:"maxTotalSize,omitempty"`

	ArchiveLimits `json:",inline"`
}

// ArchiveLimits judge each archive by itself, before any count or total.
type ArchiveLimits struct {
	// MaxCheckpointSize deletes every larger archive, the newest too.
	MaxCheckpointSize Size `json:"maxCheckpointSize,omitempty"`
	// MaxAge deletes older archives, except a container's newest while its Pod may exist.
	MaxAge Duration `json:"maxAge,omitempty"`
	// RetainOrphan, when false, deletes the archives of a Pod that is gone. In a
	// namespace policy it deletes them only when the namespace is gone. Unset means true.
	RetainOrphan *bool `json:"retainOrphan,omitempty"`
}

// CheckpointRestoreOperatorStatus is shared by the controllers on all nodes.
type CheckpointRestoreOperatorStatus struct {
	// ObservedGeneration is the generation that the conditions describe.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// PolicyChangedAt is when this generation was accepted. Without
	// applyPoliciesImmediately, a node waits for an archive modified after it.
	PolicyChangedAt *metav1.MicroTime `json:"policyChangedAt,omitempty"`

	// Conditions are Accepted and Ready.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Nodes lists at most 20 nodes that have a problem. A healthy node is not listed.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=20
	Nodes []NodeProblem `json:"nodes,omitempty"`
}

// NodeProblem says why one node cannot meet the policy.
type NodeProblem struct {
	// Name is the node's name.
	Name string `json:"name"`
	// Reason is the cause in one word.
	Reason string `json:"reason"`
	// Message is the cause in full.
	Message string `json:"message"`
	// ReportedAt is renewed every hour while the problem lasts, so that the entry of a node that has left can expire.
	ReportedAt metav1.Time `json:"reportedAt"`
}
