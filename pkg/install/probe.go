package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/vmware-tanzu/velero/pkg/client"
	veleroflag "github.com/vmware-tanzu/velero/pkg/cmd/util/flag"
	appsv1api "k8s.io/api/apps/v1"
	corev1api "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/velero-policies/velero-policies/internal/printable"
	"github.com/velero-policies/velero-policies/internal/version"
)

const (
	// probeTimeout is as long as Velero waits for its server.
	probeTimeout = 3 * time.Minute
	// scheduleTimeout is short, since a cluster that must first add a node says nothing of the image.
	scheduleTimeout = 20 * time.Second
)

// errBadImage marks the outcomes that are the image's fault. Any other proves nothing.
var errBadImage = errors.New("nothing was installed")

// checkImages has a node pull the images and run ours once, in a Pod that it
// removes again. Only a node can tell: it has its own network and credentials.
func checkImages(cmd *cobra.Command, f client.Factory, resources *unstructured.UnstructuredList) error {
	deployment, err := find[appsv1api.Deployment](resources, server)
	if deployment == nil || err != nil {
		return err
	}
	kube, err := f.KubeClient()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	defer stop()

	fmt.Fprintf(cmd.ErrOrStderr(), "Checking that the cluster can run %s.\n", imageOf(deployment))
	output, err := runProbe(ctx, kube, probeFor(ctx, kube, deployment))
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted: nothing was installed")
	case errors.Is(err, errBadImage):
		return err
	case err != nil:
		warn(cmd.ErrOrStderr(), "the image was not checked: %v.", err)
	case strings.Contains(output, version.Suffix):
	case veleroflag.GetOptionalBoolFlag(cmd, retentionFlag):
		return fmt.Errorf("%w: %s is stock Velero, whose node agent cannot start with --%s", errBadImage, imageOf(deployment), retentionFlag)
	default:
		warn(cmd.ErrOrStderr(), "%s is stock Velero, which has no Job or field selector policies.", imageOf(deployment))
	}
	return nil
}

// probeFor returns a Pod that pulls as the server's Pod will, and has no access to anything.
func probeFor(ctx context.Context, kube kubernetes.Interface, wanted *appsv1api.Deployment) *corev1api.Pod {
	template := wanted.Spec.Template.Spec.DeepCopy()
	pod := &corev1api.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: wanted.Namespace, GenerateName: "velero-image-check-"},
		Spec: corev1api.PodSpec{
			RestartPolicy:                corev1api.RestartPolicyNever,
			AutomountServiceAccountToken: new(false),
			Affinity:                     template.Affinity,
			InitContainers:               template.InitContainers,
			Containers:                   template.Containers,
			Volumes:                      slices.DeleteFunc(template.Volumes, func(v corev1api.Volume) bool { return v.EmptyDir == nil }),
		},
	}
	velero := &pod.Spec.Containers[0]
	velero.Args, velero.VolumeMounts, velero.Env, velero.Ports = []string{"version", "--client-only"}, nil, nil, nil
	restrict(&pod.Spec)

	// The lookups below only make the Pod more like the server's, so it can do without any that fails.
	if _, err := kube.CoreV1().Namespaces().Get(ctx, pod.Namespace, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		pod.Namespace = metav1.NamespaceDefault
		return pod
	}
	if _, err := kube.CoreV1().ServiceAccounts(pod.Namespace).Get(ctx, template.ServiceAccountName, metav1.GetOptions{}); err == nil {
		pod.Spec.ServiceAccountName = template.ServiceAccountName
	}
	if live, err := kube.AppsV1().Deployments(pod.Namespace).Get(ctx, wanted.Name, metav1.GetOptions{}); err == nil {
		spec := live.Spec.Template.Spec
		pod.Spec.ImagePullSecrets, pod.Spec.NodeSelector, pod.Spec.Tolerations = spec.ImagePullSecrets, spec.NodeSelector, spec.Tolerations
	}
	return pod
}

// restrict lets the Pod into a namespace at any Pod Security level.
func restrict(pod *corev1api.PodSpec) {
	pod.SecurityContext = &corev1api.PodSecurityContext{
		RunAsNonRoot:   new(true),
		RunAsUser:      new(int64(1002)),
		SeccompProfile: &corev1api.SeccompProfile{Type: corev1api.SeccompProfileTypeRuntimeDefault},
	}
	for _, containers := range [][]corev1api.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			containers[i].SecurityContext = &corev1api.SecurityContext{
				AllowPrivilegeEscalation: new(false),
				Capabilities:             &corev1api.Capabilities{Drop: []corev1api.Capability{"ALL"}},
			}
		}
	}
}

// runProbe returns what the Pod printed.
func runProbe(ctx context.Context, kube kubernetes.Interface, probe *corev1api.Pod) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	pods, container := kube.CoreV1().Pods(probe.Namespace), probe.Spec.Containers[0].Name
	created, err := pods.Create(ctx, probe, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	defer func() {
		// A Pod that stays behind has ended or cannot start, and does no harm.
		_ = pods.Delete(context.WithoutCancel(ctx), created.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
	}()

	start := time.Now()
	err = wait.PollUntilContextCancel(ctx, 500*time.Millisecond, false, func(ctx context.Context) (bool, error) {
		pod, err := pods.Get(ctx, created.Name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		if pod.Spec.NodeName == "" && time.Since(start) > scheduleTimeout {
			return false, fmt.Errorf("no node took a Pod within %s", scheduleTimeout)
		}
		return probeEnded(pod, container)
	})
	if err != nil {
		return "", err
	}
	output, err := pods.GetLogs(created.Name, &corev1api.PodLogOptions{Container: container}).DoRaw(ctx)
	return string(output), err
}

// probeEnded goes by the containers rather than the phase, which an injected sidecar would keep at Running.
func probeEnded(pod *corev1api.Pod, container string) (bool, error) {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil &&
			slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "RegistryUnavailable"}, waiting.Reason) {
			return false, fmt.Errorf("%w: node %s cannot pull %s: %s", errBadImage, pod.Spec.NodeName, status.Image, printable.Text(waiting.Message))
		}
		if ended := status.State.Terminated; ended != nil && status.Name == container {
			if ended.ExitCode != 0 {
				return false, fmt.Errorf("%w: /velero in %s does not run on node %s; is it a Velero image for that node's architecture? (exit code %d: %s)",
					errBadImage, status.Image, pod.Spec.NodeName, ended.ExitCode, printable.Text(strings.TrimSpace(ended.Reason+" "+ended.Message)))
			}
			return true, nil
		}
	}
	if pod.Status.Phase == corev1api.PodFailed {
		return false, errors.New("its Pod failed before Velero started")
	}
	return false, nil
}
