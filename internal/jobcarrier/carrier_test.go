package jobcarrier

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1api "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func parsePod(t *testing.T, text string) *corev1api.Pod {
	t.Helper()
	pod := &corev1api.Pod{}
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), pod))
	return pod
}

func TestCarrierKeepsThePlaceAndDropsTheWork(t *testing.T) {
	pod := parsePod(t, `
metadata: {name: train-x, labels: {app: train}, annotations: {vault.hashicorp.com/agent-inject: "true"}, finalizers: [batch.kubernetes.io/job-tracking]}
spec:
  restartPolicy: OnFailure
  activeDeadlineSeconds: 5
  hostNetwork: true
  schedulingGates: [{name: kueue.x-k8s.io/admission}]
  resourceClaims: [{name: gpu}]
  tolerations: [{key: gpu}]
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: zone, labelSelector: {matchLabels: {app: train}}}
      - {topologyKey: zone, labelSelector: {matchLabels: {app: cache}}}
  initContainers:
  - {name: sidecar, restartPolicy: Always}
  - {name: restore-wait, securityContext: {runAsUser: 7}, volumeMounts: [{name: data}, {name: live}]}
  containers: [{name: train, securityContext: {runAsUser: 1500, allowPrivilegeEscalation: false}}]
  ephemeralContainers: [{name: debug}]
  volumes:
  - {name: data, persistentVolumeClaim: {claimName: data, readOnly: true}}
  - {name: live, persistentVolumeClaim: {claimName: live, readOnly: true}}
  - {name: missing, persistentVolumeClaim: {claimName: missing}}
  - {name: scratch, ephemeral: {}}`)
	before := pod.DeepCopy()

	carrier := New(pod, Cargo{Claims: []string{"data"}, Fill: []string{"data"}, Omit: []string{"missing"}}, "velero")

	assert.Equal(t, parsePod(t, `
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  tolerations: [{key: gpu}]
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: zone, labelSelector: {matchLabels: {app: cache}}}
  initContainers:
  - {name: restore-wait, securityContext: {runAsUser: 7, allowPrivilegeEscalation: false}, volumeMounts: [{name: data}]}
  containers:
  - name: carrier
    image: velero
    command: [/velero, version, --client-only]
    resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {cpu: 100m, memory: 128Mi}}
    securityContext: {runAsUser: 1500, runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}
  volumes:
  - {name: data, persistentVolumeClaim: {claimName: data}}
  - {name: live, persistentVolumeClaim: {claimName: live, readOnly: true}}`).Spec, carrier.Spec)
	assert.NotContains(t, carrier.Labels, "app")
	assert.NotContains(t, carrier.Annotations, "vault.hashicorp.com/agent-inject")
	assert.Empty(t, carrier.Finalizers)
	assert.True(t, Is(carrier) && Fills(carrier, "data") && !Fills(carrier, "live"))
	assert.Equal(t, []string{"data"}, Claims(carrier))
	assert.Equal(t, before, pod)
}

func TestCarrierCanStartBesideAnyPodSecurityContext(t *testing.T) {
	security := func(text string) *corev1api.SecurityContext {
		return New(parsePod(t, text), Cargo{}, "velero").Spec.Containers[0].SecurityContext
	}
	assert.Nil(t, security("spec: {}").RunAsUser, "the image's user, or the one that admission assigns")
	assert.NotZero(t, *security("spec: {securityContext: {runAsUser: 0}}").RunAsUser)
	assert.Nil(t, security("spec: {os: {name: windows}}").Capabilities)
}
