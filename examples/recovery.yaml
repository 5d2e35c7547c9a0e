# yaml-language-server: $schema=../config/policy.schema.json
# One file for a backup and for its restore. Each takes the sections that are for it.
version: v1
volumePolicies:
- conditions: {storageClass: [scratch]}
  action: {type: skip}
fieldSelectorPolicies:
- groupResource: {resource: configmaps}
  except: {metadata.name: kube-root-ca.crt}
jobRestorePolicies:
- conditions:
    jobOwnerKinds: [CronJob]
  action: {type: skip}
- conditions:
    jobPhase: [completed]
    jobLabels: {app.kubernetes.io/component: migration}
  action: {type: restore-finished}
