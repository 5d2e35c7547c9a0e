package install

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	veleroinstall "github.com/vmware-tanzu/velero/pkg/install"
	corev1api "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/fake"
)

func TestOnlyTheImagesOwnFaultStopsAnInstall(t *testing.T) {
	waiting := func(name, reason string) []corev1api.ContainerStatus {
		return []corev1api.ContainerStatus{{Name: name, State: corev1api.ContainerState{Waiting: &corev1api.ContainerStateWaiting{Reason: reason}}}}
	}
	exited := func(name string, code int32) []corev1api.ContainerStatus {
		return []corev1api.ContainerStatus{{Name: name, State: corev1api.ContainerState{Terminated: &corev1api.ContainerStateTerminated{ExitCode: code}}}}
	}
	for name, c := range map[string]struct {
		status corev1api.PodStatus
		want   string
	}{
		"pulling":                {corev1api.PodStatus{ContainerStatuses: waiting("velero", "ContainerCreating")}, "wait"},
		"ran":                    {corev1api.PodStatus{Phase: corev1api.PodRunning, ContainerStatuses: exited("velero", 0)}, "ended"},
		"a sidecar failed":       {corev1api.PodStatus{ContainerStatuses: exited("proxy", 1)}, "wait"},
		"cannot be pulled":       {corev1api.PodStatus{ContainerStatuses: waiting("velero", "ImagePullBackOff")}, "refuse"},
		"plugin cannot be":       {corev1api.PodStatus{InitContainerStatuses: waiting("plugin", "ErrImagePull")}, "refuse"},
		"other architecture":     {corev1api.PodStatus{ContainerStatuses: exited("velero", 255)}, "refuse"},
		"plugin must be root":    {corev1api.PodStatus{Phase: corev1api.PodFailed, InitContainerStatuses: exited("plugin", 1)}, "warn"},
		"evicted before a start": {corev1api.PodStatus{Phase: corev1api.PodFailed}, "warn"},
	} {
		got := "wait"
		switch ended, err := probeEnded(&corev1api.Pod{Status: c.status}, "velero"); {
		case errors.Is(err, errBadImage):
			got = "refuse"
		case err != nil:
			got = "warn"
		case ended:
			got = "ended"
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestProbePullsWithTheInstallationsSecretsAndMountsNone(t *testing.T) {
	wanted := veleroinstall.Deployment("backup", veleroinstall.WithSecret(true), veleroinstall.WithServiceAccountName("velero"))
	live := wanted.DeepCopy()
	live.Spec.Template.Spec.ImagePullSecrets = []corev1api.LocalObjectReference{{Name: "registry"}}
	kube := fake.NewClientset(veleroinstall.Namespace("backup"), veleroinstall.ServiceAccount("backup", nil), live)

	pod := probeFor(t.Context(), kube, wanted)
	assert.Equal(t, "backup", pod.Namespace)
	assert.Equal(t, "velero", pod.Spec.ServiceAccountName)
	assert.Equal(t, live.Spec.Template.Spec.ImagePullSecrets, pod.Spec.ImagePullSecrets)
	assert.False(t, *pod.Spec.AutomountServiceAccountToken)
	for _, volume := range pod.Spec.Volumes {
		assert.NotNil(t, volume.EmptyDir, volume.Name)
	}

	pod = probeFor(t.Context(), fake.NewClientset(), wanted)
	assert.Equal(t, "default", pod.Namespace, "a first install has no namespace yet")
	assert.Empty(t, pod.Spec.ServiceAccountName)
}
