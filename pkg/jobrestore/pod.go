package jobrestore

import (
	"errors"
	"fmt"
	"slices"

	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	corev1api "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/internal/jobcarrier"
	"github.com/velero-policies/velero-policies/internal/jobpolicy"
	"github.com/velero-policies/velero-policies/pkg/policy"
)

// podItem is a Job's Pod. It is created only as a carrier.
type podItem struct {
	ordinary
	r                  *Restorer
	namespace, jobName string
	// backedUp names its volumes that have a file-system backup.
	backedUp []string
}

func (r *Restorer) admitPod(saved *unstructured.Unstructured, namespace string) Item {
	name := key(saved.GetNamespace(), saved.GetName())
	if jobcarrier.Is(saved) {
		r.log.Infof("Not restoring Pod %s: it is the carrier of an earlier restore", name)
		return skipped
	}
	jobName := jobpolicy.JobOf(saved)
	if jobName == "" {
		return ordinary{}
	}
	if _, ok := r.backup.jobs[key(name.Namespace, jobName)]; !ok {
		decision := r.decider.DecideOrphan(saved, jobName)
		withDecision(r.log, decision).WithField("pod", name.String()).Infof("Decided on a Pod whose Job %s is not part of this restore", jobName)
		if decision.Action == policy.RestoreAsIs {
			return ordinary{}
		}
	}
	r.log.Infof("Not restoring the workload of Pod %s: it belongs to Job %s", name, jobName)

	pod, err := decode[corev1api.Pod](saved)
	if err != nil {
		r.errorf(namespace, "reading Pod %s from the backup: %w", name.Name, err)
		return failed
	}
	item := &podItem{r: r, namespace: namespace, jobName: jobName, backedUp: r.backup.volumes[name]}
	item.awaitBackups(pod)

	// The item actions cost requests, and are run only for what they bring along.
	claims := claimNames(&pod.Spec)
	if len(claims) == 0 && pod.Spec.PriorityClassName == "" {
		return skipped
	}
	job := key(namespace, jobName)
	r.podClaims[job] = append(r.podClaims[job], claims...)
	return item
}

// awaitBackups makes the Job wait for each claim with a file-system backup.
// That comes first, so that it still waits if anything later fails.
func (i *podItem) awaitBackups(pod *corev1api.Pod) {
	for _, volume := range pod.Spec.Volumes {
		switch {
		case !slices.Contains(i.backedUp, volume.Name), volume.Projected != nil, volume.DownwardAPI != nil:
		case volume.PersistentVolumeClaim != nil:
			i.r.claim(i.namespace, volume.PersistentVolumeClaim.ClaimName).awaited = true
		case volume.EmptyDir != nil, volume.Ephemeral != nil:
			i.r.warnf(i.namespace, "the data of volume %s of Pod %s is not restored: it lives only as long as the Pod, and Job %s makes new Pods",
				volume.Name, pod.Name, i.jobName)
		default:
			i.r.warnf(i.namespace, "the data of volume %s of Pod %s (Job %s) is not restored: it is not a claim, so %w",
				volume.Name, pod.Name, i.jobName, errLive)
		}
	}
}

var errNoCargo = errors.New("no volume needs a carrier")

func (i *podItem) Prepare(obj *unstructured.Unstructured) bool {
	name := obj.GetName()
	pod, err := decode[corev1api.Pod](obj)
	if err == nil {
		pod, err = i.r.carrierFor(pod, i.namespace, i.jobName, i.backedUp)
	}
	if err == nil {
		obj.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(pod)
	}
	if err != nil && !errors.Is(err, errNoCargo) {
		i.r.errorf(i.namespace, "the volume data of Pod %s (Job %s) is not restored: %w", name, i.jobName, err)
	}
	return err == nil
}

func (*podItem) KnownAbsent() bool { return true }
func (*podItem) OwnsStatus() bool  { return true }
func (*podItem) IsCarrier() bool   { return true }

// Exists is reached only if a Pod took the name a moment ago.
func (i *podItem) Exists(_, live *unstructured.Unstructured) bool {
	i.r.errorf(i.namespace, "the volume data of Pod %s (Job %s) is not restored: %w", live.GetName(), i.jobName, errNameTaken)
	return false
}

var errNameTaken = errors.New("a Pod of that name exists; delete it and restore again")

// carrierFor returns the carrier for pod, with its name free in the cluster,
// or errNoCargo. backedUp names the volumes that have a file-system backup.
func (r *Restorer) carrierFor(pod *corev1api.Pod, namespace, jobName string, backedUp []string) (*corev1api.Pod, error) {
	var cargo jobcarrier.Cargo
	var taken []*claim
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		name := volume.PersistentVolumeClaim.ClaimName
		c, err := r.findClaim(namespace, name)
		if err != nil {
			return nil, err
		}
		hasBackup := slices.Contains(backedUp, volume.Name)

		switch {
		case c.meta == nil:
			cargo.Omit = append(cargo.Omit, volume.Name)
			if hasBackup {
				r.errorf(namespace, "the data of claim %s (Job %s) is not restored: the claim is not in the cluster; restore again with it included", name, jobName)
			}
			continue
		case c.carried, slices.Contains(taken, c):
			continue
		case hasBackup:
			if err := r.checkFillable(c, jobName); errors.Is(err, errLive) {
				c.awaited, c.refused = false, true
				r.warnf(namespace, "the data of claim %s (Job %s) is not restored: %w; to get the backup's data, delete the claim and restore again", name, jobName, err)
				continue
			} else if err != nil {
				return nil, fmt.Errorf("claim %s: %w", name, err)
			}
			cargo.Fill = append(cargo.Fill, volume.Name)
		case !r.needsConsumer(c):
			continue
		}
		c.awaited = true
		taken = append(taken, c)
		cargo.Claims = append(cargo.Claims, c.meta.Name)
	}
	if len(taken) == 0 {
		return nil, errNoCargo
	}

	image, err := r.veleroImage()
	if err != nil {
		return nil, err
	}
	carrier := jobcarrier.New(pod, cargo, image)
	carrier.Labels[velerov1api.RestoreUIDLabel] = string(r.restore.UID)
	if len(cargo.Fill) > 0 && len(carrier.Spec.InitContainers) == 0 {
		return nil, errors.New("Velero added no restore-wait container to the Pod") //nolint:staticcheck // Velero is a name.
	}
	if err := r.freeCarrierName(namespace, pod.Name); err != nil {
		return nil, err
	}
	for _, c := range taken {
		c.carried = true
	}
	r.log.Infof("Restoring Pod %s/%s as a carrier for claims %v of Job %s", namespace, pod.Name, cargo.Claims, jobName)
	return carrier, nil
}

// freeCarrierName removes the carrier that an ended restore left. Velero
// would find it, restore no data, and report success.
func (r *Restorer) freeCarrierName(namespace, name string) error {
	live := &corev1api.Pod{}
	if err := r.client.Get(r.ctx, key(namespace, name), live); err != nil {
		return client.IgnoreNotFound(err)
	}
	if !jobcarrier.Is(live) {
		return errNameTaken
	}
	if err := r.checkAbandoned(live); err != nil {
		return err
	}
	return r.remove(live, client.Preconditions{})
}

// VolumeBackupsFor narrows the file-system backups that Velero may restore
// through pod, if it is a carrier, to the volumes that it was made to fill.
func VolumeBackupsFor(pod *corev1api.Pod, all []*velerov1api.PodVolumeBackup) []*velerov1api.PodVolumeBackup {
	if !jobcarrier.Is(pod) {
		return all
	}
	var allowed []*velerov1api.PodVolumeBackup
	for _, backup := range all {
		if backup.Spec.Pod.Name == pod.Name && jobcarrier.Fills(pod, backup.Spec.Volume) {
			allowed = append(allowed, backup)
		}
	}
	return allowed
}
