package jobrestore

import (
	"errors"
	"fmt"
	"slices"

	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	batchv1api "k8s.io/api/batch/v1"
	corev1api "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/internal/jobcarrier"
	"github.com/velero-policies/velero-policies/internal/jobstate"
)

// claim is what the restore knows about one PersistentVolumeClaim.
type claim struct {
	// meta is as the restore first saw it, before --existing-resource-policy=update
	// replaced its labels. It is nil while the claim is not known to exist.
	meta *metav1.ObjectMeta
	// created is set when this restore created it.
	created bool
	// moverClass is its storage class, if this restore's data mover fills it.
	moverClass string
	// awaited is set while its Jobs must wait for its data.
	awaited bool
	// carried is set once a carrier has taken it on.
	carried bool
	// refused is set once it has been found to be live.
	refused bool
}

func (r *Restorer) claim(namespace, name string) *claim {
	c := r.claims[key(namespace, name)]
	if c == nil {
		c = &claim{}
		r.claims[key(namespace, name)] = c
	}
	return c
}

// findClaim also asks the cluster about a claim that the restore has not met.
func (r *Restorer) findClaim(namespace, name string) (*claim, error) {
	c := r.claim(namespace, name)
	if c.meta != nil {
		return c, nil
	}
	live := &corev1api.PersistentVolumeClaim{}
	if err := r.client.Get(r.ctx, key(namespace, name), live); err != nil {
		return c, client.IgnoreNotFound(err)
	}
	c.observe(live)
	return c, nil
}

func (c *claim) observe(live metav1.Object) {
	c.meta = &metav1.ObjectMeta{
		Namespace: live.GetNamespace(), Name: live.GetName(), UID: live.GetUID(),
		Labels: live.GetLabels(), CreationTimestamp: live.GetCreationTimestamp(),
	}
}

// claimItem watches Velero restore a claim.
type claimItem struct {
	ordinary
	claim    *claim
	saved    *unstructured.Unstructured
	replaced bool
}

func (r *Restorer) admitClaim(saved *unstructured.Unstructured, namespace string) Item {
	item := &claimItem{claim: r.claim(namespace, saved.GetName()), saved: saved}
	_, moved := saved.GetAnnotations()[velerov1api.DataUploadNameAnnotation]
	if moved && r.backup.isJobClaim(key(saved.GetNamespace(), saved.GetName())) {
		var err error
		if item.replaced, err = r.clearAfterMover(namespace, saved.GetName()); err != nil {
			r.errorf(namespace, "claim %s still waits for the data of an earlier restore, and could not be replaced: %w", saved.GetName(), err)
		}
	}
	return item
}

func (i *claimItem) KnownAbsent() bool { return i.replaced }

func (i *claimItem) Exists(_, live *unstructured.Unstructured) bool {
	i.claim.observe(live)
	return true
}

func (i *claimItem) Created(live *unstructured.Unstructured) {
	i.claim.observe(live)
	i.claim.created = true
	// The data mover makes a claim select the volume that it is about to fill.
	selects := func(obj *unstructured.Unstructured) string {
		value, _, _ := unstructured.NestedString(obj.Object, "spec", "selector", "matchLabels", velerov1api.DynamicPVRestoreLabel)
		return value
	}
	if volume := selects(live); volume != "" && volume != selects(i.saved) {
		i.claim.moverClass, _, _ = unstructured.NestedString(live.Object, "spec", "storageClassName")
	}
}

func isForMover(claim *corev1api.PersistentVolumeClaim) bool {
	return claim.Spec.Selector != nil && claim.Spec.Selector.MatchLabels[velerov1api.DynamicPVRestoreLabel] != ""
}

// clearAfterMover removes what an ended restore of this backup left of a data
// mover's transfer: its carriers, and the claim if it never got a volume.
// Velero starts no transfer for a claim that exists, so it would stay unbound.
func (r *Restorer) clearAfterMover(namespace, name string) (claimRemoved bool, err error) {
	live := &corev1api.PersistentVolumeClaim{}
	if err := r.client.Get(r.ctx, key(namespace, name), live); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	if !isForMover(live) || !r.isFromThisBackup(live) {
		return false, nil
	}
	unbound := live.Spec.VolumeName == ""
	if err := r.checkAbandoned(live); err != nil {
		return false, err
	}

	users, err := r.claimUsers(namespace)
	if err != nil {
		return false, err
	}
	for _, pod := range users[name] {
		if jobcarrier.Is(pod) && r.checkAbandoned(pod) == nil {
			if err := r.remove(pod, client.Preconditions{}); err != nil {
				return false, err
			}
		}
	}
	if !unbound {
		return false, nil
	}
	r.log.Infof("Replacing claim %s/%s, which an earlier restore left without a volume", namespace, name)
	err = r.remove(live, client.Preconditions{ResourceVersion: &live.ResourceVersion})
	return err == nil, err
}

// needsConsumer reports whether the data mover will wait for a Pod to use the claim.
func (r *Restorer) needsConsumer(c *claim) bool {
	if c.moverClass == "" || c.carried {
		return false
	}
	waits, err := r.waitsForConsumer(c.moverClass)
	// A needless carrier does no harm, and a missing one loses data.
	return waits || err != nil
}

// errLive is the cause of every refusal to write to a claim.
var errLive = errors.New("it may hold newer data")

// checkFillable returns an error that wraps errLive when a carrier for a Pod
// of the named Job must not write to the claim.
func (r *Restorer) checkFillable(c *claim, jobName string) error {
	if c.created {
		return nil
	}
	existed := fmt.Errorf("the claim was there before this restore, so %w", errLive)
	if !r.isFromThisBackup(c.meta) {
		return existed
	}

	unfilled, err := r.hasAbandonedCarrier(c)
	if err != nil {
		return err
	}
	jobs, err := r.unfinishedJobs(c.meta.Namespace)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		if r.isFromThisBackup(job) && slices.Contains(jobstate.WorkOf(job).Fillable, string(c.meta.UID)) {
			return r.checkAbandoned(job)
		}
	}

	// A Job that does not wait for this claim has been free to write to it.
	job := &batchv1api.Job{}
	if err := r.client.Get(r.ctx, key(c.meta.Namespace, jobName), job); client.IgnoreNotFound(err) != nil {
		return err
	} else if err == nil && (!jobstate.IsUnfinished(job) || !slices.Contains(jobstate.WorkOf(job).Claims, c.meta.Name)) {
		return existed
	}
	restores, err := r.restores()
	if err != nil {
		return err
	}
	// An update labels claims that the restore did not create, hence the time.
	creator := restores[c.meta.Labels[velerov1api.RestoreNameLabel]]
	if unfilled || creator != nil && creator.Status.Phase == velerov1api.RestorePhaseFailed && !c.meta.CreationTimestamp.Before(&creator.CreationTimestamp) {
		return nil
	}
	return existed
}

// hasAbandonedCarrier reports whether an ended restore was still filling the
// claim. It fails if any other Pod may have written to the claim since.
func (r *Restorer) hasAbandonedCarrier(c *claim) (bool, error) {
	users, err := r.claimUsers(c.meta.Namespace)
	if err != nil {
		return false, err
	}
	found := false
	for _, pod := range users[c.meta.Name] {
		switch {
		case !jobcarrier.Is(pod):
			if pod.Status.Phase != corev1api.PodPending && pod.CreationTimestamp.Before(&r.restore.CreationTimestamp) {
				return false, fmt.Errorf("Pod %s has used the claim, so %w", pod.Name, errLive) //nolint:staticcheck // Pod is a kind.
			}
		case pod.Labels[velerov1api.RestoreUIDLabel] != string(r.restore.UID) && slices.Contains(jobcarrier.Claims(pod), c.meta.Name):
			if err := r.checkAbandoned(pod); err != nil {
				return false, err
			}
			found = found || r.isFromThisBackup(pod)
		}
	}
	return found, nil
}
