# Values for Velero's own Helm chart, 12.x. Pass them after your own, which hold
# the plugins, credentials and storage location. See docs/install-helm.md.

# The image from `make image`. The server, the node agent and the chart's CRD upgrade Job all use it.
image:
  repository: registry.example.com/velero
  tag: v1.18.3-policies

# The rest is for checkpoint retention. Where the kubelet's root folder is not
# /var/lib/kubelet, change all three paths.
deployNodeAgent: true
nodeAgent:
  extraArgs:
  - --checkpoint-dir=/var/lib/kubelet/checkpoints
  extraVolumes:
  - name: checkpoints
    hostPath:
      path: /var/lib/kubelet/checkpoints
      type: DirectoryOrCreate
  extraVolumeMounts:
  - name: checkpoints
    mountPath: /var/lib/kubelet/checkpoints
  tolerations:
  - operator: Exists
