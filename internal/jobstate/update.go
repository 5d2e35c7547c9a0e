package jobstate

import (
	"context"
	"errors"

	batchv1api "k8s.io/api/batch/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var errReplaced = errors.New("another Job has taken its name")

// Update applies change to the metadata and spec of job in the cluster, and
// leaves the result in job. If the Job has changed meanwhile, change runs
// again on the new version, so it never acts on stale marks.
func Update(ctx context.Context, c client.Client, job *batchv1api.Job, change func(*batchv1api.Job) error) error {
	return update(ctx, c, job, change, func(next *batchv1api.Job, patch client.Patch) error {
		return c.Patch(ctx, next, patch)
	})
}

// UpdateStatus is Update for the status.
func UpdateStatus(ctx context.Context, c client.Client, job *batchv1api.Job, change func(*batchv1api.Job) error) error {
	return update(ctx, c, job, change, func(next *batchv1api.Job, patch client.Patch) error {
		return c.Status().Patch(ctx, next, patch)
	})
}

func update(ctx context.Context, c client.Reader, job *batchv1api.Job, change func(*batchv1api.Job) error, send func(*batchv1api.Job, client.Patch) error) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		current := &batchv1api.Job{}
		if err := c.Get(ctx, client.ObjectKeyFromObject(job), current); err != nil {
			return err
		}
		if current.UID != job.UID {
			return errReplaced
		}
		next := current.DeepCopy()
		if err := change(next); err != nil {
			return err
		}
		// A patch, unlike an update, keeps fields that this client does not know.
		if err := send(next, client.MergeFromWithOptions(current, client.MergeFromWithOptimisticLock{})); err != nil {
			return err
		}
		*job = *next
		return nil
	})
}
