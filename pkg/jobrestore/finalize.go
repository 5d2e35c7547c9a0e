package jobrestore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	velerov2alpha1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v2alpha1"
	"github.com/vmware-tanzu/velero/pkg/util/results"
	batchv1api "k8s.io/api/batch/v1"
	corev1api "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/internal/jobcarrier"
	"github.com/velero-policies/velero-policies/internal/jobstate"
)

// helperGrace is how long all carriers together get to end by themselves.
// Velero's helper needs a second or two to take its marker out of a volume.
const helperGrace = 20 * time.Second

var errMarkGone = errors.New("its unfinished mark was removed meanwhile")

// finalizer ends the work that waited for one restore's volume data.
type finalizer struct {
	report
	*cluster
	// filled holds the UIDs of the claims that a PodVolumeRestore completed.
	filled sets.Set[types.UID]
	// moved holds the claims that a DataDownload completed.
	moved    sets.Set[types.NamespacedName]
	graceEnd time.Time
}

// Finalize deletes each carrier of restore whose data has arrived, and ends
// the wait of the Jobs that needed it. It reads all that it needs from the
// cluster, so it can be run again after a crash. It returns the errors.
func Finalize(ctx context.Context, c client.Client, restore *velerov1api.Restore) *results.Result {
	f := &finalizer{
		cluster:  newCluster(ctx, c, restore),
		filled:   sets.New[types.UID](),
		moved:    sets.New[types.NamespacedName](),
		graceEnd: time.Now().Add(helperGrace),
	}
	namespaces, err := f.readTransfers()
	if err != nil {
		f.errs.AddVeleroError(fmt.Errorf("checking the volume data of Jobs: %w", err))
	}
	for _, namespace := range namespaces {
		if err := errors.Join(f.removeCarriers(namespace), f.releaseJobs(namespace)); err != nil {
			f.errorf(namespace, "checking the volume data of Jobs: %w", err)
		}
	}
	return &f.errs
}

// readTransfers notes which of this restore's transfers are complete, and
// returns the namespaces that any of them writes to.
func (f *finalizer) readTransfers() ([]string, error) {
	own := []client.ListOption{
		client.InNamespace(f.restore.Namespace),
		client.MatchingLabels{velerov1api.RestoreUIDLabel: string(f.restore.UID)},
	}
	volumeRestores, downloads := &velerov1api.PodVolumeRestoreList{}, &velerov2alpha1api.DataDownloadList{}
	for _, list := range []client.ObjectList{volumeRestores, downloads} {
		if err := f.client.List(f.ctx, list, own...); err != nil && !meta.IsNoMatchError(err) {
			return nil, err
		}
	}

	namespaces := sets.New[string]()
	for _, volumeRestore := range volumeRestores.Items {
		namespaces.Insert(volumeRestore.Spec.Pod.Namespace)
		if volumeRestore.Status.Phase == velerov1api.PodVolumeRestorePhaseCompleted {
			f.filled.Insert(types.UID(volumeRestore.Labels[velerov1api.PVCUIDLabel]))
		}
	}
	for _, download := range downloads.Items {
		target := download.Spec.TargetVolume
		namespaces.Insert(target.Namespace)
		if download.Status.Phase == velerov2alpha1api.DataDownloadPhaseCompleted {
			f.moved.Insert(key(target.Namespace, target.PVC))
		}
	}
	return sets.List(namespaces), nil
}

// accept returns an error unless the data of every named claim has arrived.
// A claim that a Failed restore created becomes this restore's, so that no
// later restore takes it for empty and overwrites what the Job writes next.
func (f *finalizer) accept(namespace string, names []string) error {
	var errs []error
	for _, name := range names {
		claim := &corev1api.PersistentVolumeClaim{}
		err := f.client.Get(f.ctx, key(namespace, name), claim)
		switch {
		case err != nil:
		case !f.filled.Has(claim.UID) && !f.moved.Has(key(namespace, name)):
			err = fmt.Errorf("the data of claim %s has not arrived", name)
		case claim.Labels[velerov1api.RestoreNameLabel] != f.restoreLabel:
			patch := client.MergeFrom(claim.DeepCopy())
			metav1.SetMetaDataLabel(&claim.ObjectMeta, velerov1api.RestoreNameLabel, f.restoreLabel)
			err = f.client.Patch(f.ctx, claim, patch)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (f *finalizer) removeCarriers(namespace string) error {
	carriers := &corev1api.PodList{}
	own := client.MatchingLabels{jobcarrier.Label: "true", velerov1api.RestoreUIDLabel: string(f.restore.UID)}
	if err := f.client.List(f.ctx, carriers, client.InNamespace(namespace), own); err != nil {
		return err
	}
	for i := range carriers.Items {
		carrier := &carriers.Items[i]
		err := f.accept(namespace, jobcarrier.Claims(carrier))
		if err == nil {
			f.awaitHelper(carrier)
			err = f.remove(carrier, client.Preconditions{})
		}
		if err != nil {
			f.errorf(namespace, "carrier Pod %s is left in place; restoring this backup again replaces it: %w", carrier.Name, err)
		}
	}
	return nil
}

// awaitHelper is a courtesy: the data is there whether or not the helper ends.
func (f *finalizer) awaitHelper(carrier *corev1api.Pod) {
	_ = wait.PollUntilContextTimeout(f.ctx, pollInterval, time.Until(f.graceEnd), true, func(ctx context.Context) (bool, error) {
		current := &corev1api.Pod{}
		err := f.client.Get(ctx, client.ObjectKeyFromObject(carrier), current)
		return !slices.ContainsFunc(current.Status.InitContainerStatuses, func(status corev1api.ContainerStatus) bool {
			return status.State.Running != nil
		}), err
	})
}

func (f *finalizer) releaseJobs(namespace string) error {
	jobs, err := f.unfinishedJobs(namespace)
	if err != nil {
		return err
	}
	for _, name := range sets.List(sets.KeySet(jobs)) {
		job := jobs[name]
		if job.Labels[velerov1api.RestoreNameLabel] != f.restoreLabel || !jobstate.WorkOf(job).Has(jobstate.AwaitData) {
			continue
		}
		err := f.accept(namespace, jobstate.WorkOf(job).Claims)
		if err == nil {
			err = jobstate.Update(f.ctx, f.client, job, func(job *batchv1api.Job) error {
				// A step that failed earlier stays in the list, and keeps the Job held.
				return jobstate.SetWork(job, jobstate.WorkOf(job).Without(jobstate.AwaitData))
			})
		}
		if err != nil {
			f.errorf(namespace, "Job %s stays paused and unfinished; restore this backup again to finish it: %w", name, err)
		}
	}
	return nil
}
