# kubeadm only makes the certificates and kubeconfig files.
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint:
  advertiseAddress: {{.NodeIP}}
  bindPort: 443
nodeRegistration:
  name: {{.NodeName}}
  criSocket: unix://{{.Dir}}/containerd.sock
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
# Given no version, kubeadm asks the internet for one.
kubernetesVersion: v1.34.0
certificatesDir: {{.Dir}}/pki
encryptionAlgorithm: ECDSA-P256
networking:
  serviceSubnet: 10.96.0.0/16
apiServer:
  certSANs: [127.0.0.1]
