apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://{{.Dir}}/containerd.sock
authentication:
  x509:
    clientCAFile: {{.Dir}}/pki/ca.crt
resolvConf: {{.Dir}}/resolv.conf
volumePluginDir: /var/lib/volume-plugins
# The host's resources are not this kubelet's to manage.
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
evictionHard:
  memory.available: 0%
  nodefs.available: 0%
  nodefs.inodesFree: 0%
  imagefs.available: 0%
# A removed image could not be pulled again.
imageGCHighThresholdPercent: 100
