---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: velero-checkpoint-retention
rules:
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - namespaces
  - pods
  verbs:
  - get
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - checkpointrestoreoperators.criu.org
  resources:
  - customresourcedefinitions
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - criu.org
  resources:
  - checkpointrestoreoperators
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - criu.org
  resources:
  - checkpointrestoreoperators/status
  verbs:
  - update
