# A Deployment's Pods get new names at every rollout, and each new name gets a
# fresh allowance. Only the namespace limit puts a ceiling on the total.
apiVersion: criu.org/v1
kind: CheckpointRestoreOperator
metadata: {name: rollouts, namespace: velero}
spec:
  applyPoliciesImmediately: true
  globalPolicy:
    maxCheckpointsPerContainer: 2
    maxCheckpointsPerNamespace: 5
