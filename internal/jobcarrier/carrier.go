// Package jobcarrier builds carriers: Pods that stand in for a Job's Pod so
// that its volume data can be restored, and that run none of its containers.
package jobcarrier

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vmware-tanzu/velero/pkg/restorehelper"
	corev1api "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// Label is on every carrier.
const Label = "velero.io/job-carrier"

const claimsAnnotation = "velero.io/job-carrier-claims"

// Cargo says what a carrier is for.
type Cargo struct {
	// Claims are the claims whose data it waits for.
	Claims []string
	// Fill are the volumes that a file-system restore writes to.
	Fill []string
	// Omit are volumes that would keep it from starting.
	Omit []string
}

// New returns the carrier for pod. It copies the fields that it needs, and no
// others, so that a field added to Kubernetes cannot bring the workload along.
func New(pod *corev1api.Pod, cargo Cargo, veleroImage string) *corev1api.Pod {
	spec := pod.Spec.DeepCopy()
	carrier := &corev1api.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace,
			Name:      pod.Name,
			// The other keys opt out of service meshes that inject by namespace.
			Labels: map[string]string{
				Label:                       "true",
				"sidecar.istio.io/inject":   "false",
				"kuma.io/sidecar-injection": "disabled",
			},
			Annotations: map[string]string{
				claimsAnnotation:                      strings.Join(cargo.Claims, ","),
				"sidecar.istio.io/inject":             "false",
				"linkerd.io/inject":                   "disabled",
				"consul.hashicorp.com/connect-inject": "false",
			},
		},
		Spec: corev1api.PodSpec{
			RestartPolicy:                corev1api.RestartPolicyNever,
			Containers:                   []corev1api.Container{idleContainer(spec, veleroImage)},
			AutomountServiceAccountToken: ptr.To(false),
			ServiceAccountName:           spec.ServiceAccountName,
			ImagePullSecrets:             spec.ImagePullSecrets,
			SecurityContext:              spec.SecurityContext,
			HostUsers:                    spec.HostUsers,
			OS:                           spec.OS,
			RuntimeClassName:             spec.RuntimeClassName,
			SchedulerName:                spec.SchedulerName,
			PriorityClassName:            spec.PriorityClassName,
			NodeSelector:                 spec.NodeSelector,
			Affinity:                     withoutSelfAffinity(spec.Affinity, pod.Labels),
			Tolerations:                  spec.Tolerations,
			TopologySpreadConstraints:    spec.TopologySpreadConstraints,
		},
	}

	for _, volume := range spec.Volumes {
		// An ephemeral volume would provision a disk for nothing.
		if volume.Ephemeral != nil || slices.Contains(cargo.Omit, volume.Name) {
			continue
		}
		if volume.PersistentVolumeClaim != nil && slices.Contains(cargo.Fill, volume.Name) {
			volume.PersistentVolumeClaim.ReadOnly = false
		}
		carrier.Spec.Volumes = append(carrier.Spec.Volumes, volume)
	}

	if wait := restoreWait(spec); wait != nil && len(cargo.Fill) > 0 {
		// It waits for data in every volume that it mounts.
		wait.VolumeMounts = slices.DeleteFunc(wait.VolumeMounts, func(mount corev1api.VolumeMount) bool {
			return !slices.Contains(cargo.Fill, mount.Name)
		})
		inheritRestrictions(wait, workloadContext(spec))
		carrier.Spec.InitContainers = []corev1api.Container{*wait}
	}
	return carrier
}

// Is reports whether pod is a carrier.
func Is(pod metav1.Object) bool {
	_, ok := pod.GetLabels()[Label]
	return ok
}

// Claims returns the claims whose data a carrier waits for.
func Claims(carrier *corev1api.Pod) []string {
	return strings.FieldsFunc(carrier.Annotations[claimsAnnotation], func(r rune) bool { return r == ',' })
}

// Fills reports whether a file-system restore may write to a volume of carrier.
func Fills(carrier *corev1api.Pod, volume string) bool {
	wait := restoreWait(&carrier.Spec)
	return wait != nil && slices.ContainsFunc(wait.VolumeMounts, func(mount corev1api.VolumeMount) bool {
		return mount.Name == volume
	})
}

func restoreWait(spec *corev1api.PodSpec) *corev1api.Container {
	for i := range spec.InitContainers {
		if spec.InitContainers[i].Name == restorehelper.WaitInitContainer {
			return &spec.InitContainers[i]
		}
	}
	return nil
}

// idleContainer exits at once. A Pod must have a container.
func idleContainer(spec *corev1api.PodSpec, image string) corev1api.Container {
	// A namespace with a quota admits no container without requests and limits.
	resources := corev1api.ResourceList{
		corev1api.ResourceCPU:    resource.MustParse("100m"),
		corev1api.ResourceMemory: resource.MustParse("128Mi"),
	}
	container := corev1api.Container{
		Name:            "carrier",
		Image:           image,
		Command:         []string{"/velero", "version", "--client-only"},
		Resources:       corev1api.ResourceRequirements{Requests: resources, Limits: resources},
		SecurityContext: &corev1api.SecurityContext{RunAsNonRoot: ptr.To(true)},
	}
	if spec.OS != nil && spec.OS.Name == corev1api.Windows {
		return container
	}

	security := container.SecurityContext
	security.AllowPrivilegeEscalation = ptr.To(false)
	security.Capabilities = &corev1api.Capabilities{Drop: []corev1api.Capability{"ALL"}}
	security.SeccompProfile = &corev1api.SeccompProfile{Type: corev1api.SeccompProfileTypeRuntimeDefault}
	// The workload's user is one that the namespace is known to admit.
	security.RunAsUser = cmp.Or(workloadContext(spec).RunAsUser, ptr.Deref(spec.SecurityContext, corev1api.PodSecurityContext{}).RunAsUser)
	if ptr.Equal(security.RunAsUser, ptr.To[int64](0)) {
		security.RunAsUser = ptr.To[int64](65534)
	}
	return container
}

func workloadContext(spec *corev1api.PodSpec) corev1api.SecurityContext {
	if len(spec.Containers) == 0 {
		return corev1api.SecurityContext{}
	}
	return ptr.Deref(spec.Containers[0].SecurityContext, corev1api.SecurityContext{})
}

// inheritRestrictions fills in what the restricted Pod Security level asks
// for. Velero's helper lacks it when its ConfigMap sets only a user, say.
func inheritRestrictions(container *corev1api.Container, workload corev1api.SecurityContext) {
	own := ptr.Deref(container.SecurityContext, corev1api.SecurityContext{})
	own.AllowPrivilegeEscalation = cmp.Or(own.AllowPrivilegeEscalation, workload.AllowPrivilegeEscalation)
	own.Capabilities = cmp.Or(own.Capabilities, workload.Capabilities)
	own.SeccompProfile = cmp.Or(own.SeccompProfile, workload.SeccompProfile)
	own.RunAsNonRoot = cmp.Or(own.RunAsNonRoot, workload.RunAsNonRoot)
	container.SecurityContext = &own
}

// withoutSelfAffinity drops the terms that keep a Job's Pods together. No
// carrier has their labels, so no node could satisfy them.
func withoutSelfAffinity(affinity *corev1api.Affinity, own labels.Set) *corev1api.Affinity {
	if affinity == nil || affinity.PodAffinity == nil {
		return affinity
	}
	required := &affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	*required = slices.DeleteFunc(*required, func(term corev1api.PodAffinityTerm) bool {
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		return err == nil && selector.Matches(own)
	})
	return affinity
}
