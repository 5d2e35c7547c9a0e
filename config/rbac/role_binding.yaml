# Only an installation that has taken cluster-admin from Velero needs this and role.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: velero-checkpoint-retention
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: velero-checkpoint-retention
subjects:
- kind: ServiceAccount
  name: velero
  namespace: velero
