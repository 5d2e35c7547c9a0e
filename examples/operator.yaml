# yaml-language-server: $schema=../config/policy.schema.json
# One operator's CRDs, and of all Secrets only the certificates.
version: v1
fieldSelectorPolicies:
- groupResource: {group: apiextensions.k8s.io, resource: customresourcedefinitions}
  fieldSelectors:
    metadata.name: "*.queue.example.com"
- groupResource: {resource: secrets}
  fieldSelectors:
    type: kubernetes.io/tls
