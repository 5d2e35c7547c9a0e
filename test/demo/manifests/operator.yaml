apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: topics.queue.example.com}
spec:
  group: queue.example.com
  names: {kind: Topic, plural: topics}
  scope: Namespaced
  versions:
  - {name: v1, storage: true, served: true, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: mirrors.queue.example.com}
spec:
  group: queue.example.com
  names: {kind: Mirror, plural: mirrors}
  scope: Namespaced
  versions:
  - {name: v1, storage: true, served: true, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: alerts.paging.example.com}
spec:
  group: paging.example.com
  names: {kind: Alert, plural: alerts}
  scope: Namespaced
  versions:
  - {name: v1, storage: true, served: true, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: queue.example.com/v1
kind: Topic
metadata: {name: invoices}
---
apiVersion: v1
kind: Secret
metadata: {name: queue-certificate}
type: kubernetes.io/tls
stringData: {tls.crt: placeholder, tls.key: placeholder}
---
apiVersion: v1
kind: Secret
metadata: {name: api-token-1}
stringData: {token: placeholder}
---
apiVersion: v1
kind: Secret
metadata: {name: api-token-2}
stringData: {token: placeholder}
