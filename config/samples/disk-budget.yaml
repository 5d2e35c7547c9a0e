# Caps the space on each node, and clears away what failed checkpoints leave.
# It only reports until dryRun is taken out.
apiVersion: criu.org/v1
kind: CheckpointRestoreOperator
metadata: {name: disk-budget, namespace: velero}
spec:
  dryRun: true
  applyPoliciesImmediately: true
  deleteIncompleteAfter: 6h
  globalPolicy:
    maxAge: 14d
    maxTotalSizePerNode: 200Gi
