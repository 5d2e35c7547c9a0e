# Archives go with their Pod, except in quarantine, where all of them stay.
apiVersion: criu.org/v1
kind: CheckpointRestoreOperator
metadata: {name: evidence, namespace: velero}
spec:
  applyPoliciesImmediately: true
  globalPolicy:
    maxCheckpointsPerContainer: 1
    retainOrphan: false
  namespacePolicies:
  - {namespace: quarantine, retainOrphan: true}
