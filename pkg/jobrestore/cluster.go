package jobrestore

import (
	"context"
	"fmt"
	"sync"
	"time"

	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"github.com/vmware-tanzu/velero/pkg/label"
	veleroutil "github.com/vmware-tanzu/velero/pkg/util/velero"
	appsv1api "k8s.io/api/apps/v1"
	batchv1api "k8s.io/api/batch/v1"
	corev1api "k8s.io/api/core/v1"
	storagev1api "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/internal/jobstate"
)

const (
	pollInterval  = 250 * time.Millisecond
	deleteTimeout = time.Minute
)

// cluster answers one restore's questions about the cluster. It asks each at
// most once, and only when needed, so the cost does not grow with the Jobs.
type cluster struct {
	ctx     context.Context //nolint:containedctx // It lives for one restore, and restoreItem has none to pass.
	client  client.Client
	restore *velerov1api.Restore
	// restoreLabel and backupLabel are the values that Velero puts on what it restores.
	restoreLabel, backupLabel string

	veleroImage func() (string, error)
	// restores maps each restore's label value to it.
	restores func() (map[string]*velerov1api.Restore, error)
	// unfinishedJobs returns a namespace's marked Jobs, by name.
	unfinishedJobs func(namespace string) (map[string]*batchv1api.Job, error)
	// claimUsers returns a namespace's Pods by the claims that they name.
	claimUsers       func(namespace string) (map[string][]*corev1api.Pod, error)
	waitsForConsumer func(storageClass string) (bool, error)
}

func newCluster(ctx context.Context, c client.Client, restore *velerov1api.Restore) *cluster {
	cl := &cluster{
		ctx: ctx, client: c, restore: restore,
		restoreLabel: label.GetValidName(restore.Name),
		backupLabel:  label.GetValidName(restore.Spec.BackupName),
	}
	cl.veleroImage = sync.OnceValues(cl.getVeleroImage)
	cl.restores = sync.OnceValues(cl.listRestores)
	cl.unfinishedJobs = oncePerName(cl.listUnfinishedJobs)
	cl.claimUsers = oncePerName(cl.listClaimUsers)
	cl.waitsForConsumer = oncePerName(cl.getBindingMode)
	return cl
}

// oncePerName remembers the answers of ask, but not its errors.
func oncePerName[T any](ask func(string) (T, error)) func(string) (T, error) {
	answers := map[string]T{}
	return func(name string) (T, error) {
		if answer, ok := answers[name]; ok {
			return answer, nil
		}
		answer, err := ask(name)
		if err == nil {
			answers[name] = answer
		}
		return answer, err
	}
}

func (c *cluster) getVeleroImage() (string, error) {
	deployment := &appsv1api.Deployment{}
	if err := c.client.Get(c.ctx, key(c.restore.Namespace, "velero"), deployment); err != nil {
		return "", fmt.Errorf("finding Velero's image: %w", err)
	}
	return veleroutil.GetVeleroServerImage(deployment), nil
}

func (c *cluster) listRestores() (map[string]*velerov1api.Restore, error) {
	list := &velerov1api.RestoreList{}
	if err := c.client.List(c.ctx, list, client.InNamespace(c.restore.Namespace)); err != nil {
		return nil, fmt.Errorf("listing restores: %w", err)
	}
	restores := map[string]*velerov1api.Restore{}
	for i := range list.Items {
		restores[label.GetValidName(list.Items[i].Name)] = &list.Items[i]
	}
	return restores, nil
}

func (c *cluster) listUnfinishedJobs(namespace string) (map[string]*batchv1api.Job, error) {
	list := &batchv1api.JobList{}
	if err := c.client.List(c.ctx, list, client.InNamespace(namespace), client.HasLabels{jobstate.UnfinishedLabel}); err != nil {
		return nil, fmt.Errorf("listing unfinished Jobs: %w", err)
	}
	jobs := map[string]*batchv1api.Job{}
	for i := range list.Items {
		jobs[list.Items[i].Name] = &list.Items[i]
	}
	return jobs, nil
}

func (c *cluster) listClaimUsers(namespace string) (map[string][]*corev1api.Pod, error) {
	list := &corev1api.PodList{}
	if err := c.client.List(c.ctx, list, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("listing Pods: %w", err)
	}
	users := map[string][]*corev1api.Pod{}
	for i := range list.Items {
		for _, name := range claimNames(&list.Items[i].Spec) {
			users[name] = append(users[name], &list.Items[i])
		}
	}
	return users, nil
}

func (c *cluster) getBindingMode(name string) (bool, error) {
	class := &storagev1api.StorageClass{}
	if err := c.client.Get(c.ctx, key("", name), class); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	return ptr.Deref(class.VolumeBindingMode, "") == storagev1api.VolumeBindingWaitForFirstConsumer, nil
}

// checkAbandoned returns an error unless the restore that labelled obj has ended.
func (c *cluster) checkAbandoned(obj metav1.Object) error {
	restores, err := c.restores()
	if err != nil {
		return err
	}
	// A restore with this one's name was deleted to make room for it.
	restore := restores[obj.GetLabels()[velerov1api.RestoreNameLabel]]
	if restore == nil || restore.UID == c.restore.UID {
		return nil
	}
	switch restore.Status.Phase {
	case velerov1api.RestorePhaseCompleted, velerov1api.RestorePhasePartiallyFailed, velerov1api.RestorePhaseFailed,
		velerov1api.RestorePhaseFailedValidation, velerov1api.RestorePhaseNew, "":
		return nil
	default:
		return fmt.Errorf("restore %s is still working on it", restore.Name)
	}
}

func (c *cluster) isFromThisBackup(obj metav1.Object) bool {
	return obj.GetLabels()[velerov1api.BackupNameLabel] == c.backupLabel
}

// remove deletes exactly obj, and waits until its name is free. It is for
// carriers and unbound claims, neither of which has anything to shut down.
func (c *cluster) remove(obj client.Object, preconditions client.Preconditions) error {
	uid := obj.GetUID()
	preconditions.UID = &uid
	if err := c.client.Delete(c.ctx, obj, preconditions, client.GracePeriodSeconds(0)); err != nil {
		return client.IgnoreNotFound(err)
	}
	current, _ := obj.DeepCopyObject().(client.Object)
	return wait.PollUntilContextTimeout(c.ctx, pollInterval, deleteTimeout, true, func(ctx context.Context) (bool, error) {
		err := c.client.Get(ctx, client.ObjectKeyFromObject(obj), current)
		return apierrors.IsNotFound(err) || current.GetUID() != uid, client.IgnoreNotFound(err)
	})
}
