package jobrestore

import (
	"slices"
	"time"

	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	batchv1api "k8s.io/api/batch/v1"
	corev1api "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/internal/jobstate"
	"github.com/velero-policies/velero-policies/pkg/policy"
)

// stepsFor lists what action needs after the Job is created, short of its release.
func (i *jobItem) stepsFor(action policy.JobAction, awaitedClaims []string) []jobstate.Step {
	var steps []jobstate.Step
	switch {
	case action == policy.RestoreFinished:
		steps = append(steps, jobstate.WriteStatus)
	// With its progress, a Job that met a success policy would complete again.
	case action == policy.RestorePaused && i.decision.Phase != policy.JobCompleted && jobstate.HasProgress(i.saved):
		steps = append(steps, jobstate.WriteProgress)
	}
	if len(awaitedClaims) > 0 {
		steps = append(steps, jobstate.AwaitData)
	}
	return steps
}

// takeSteps does all of the Job's work that need not wait for Finalize.
func (i *jobItem) takeSteps(job *batchv1api.Job) {
	var err error
	switch {
	case i.work.Has(jobstate.WriteStatus):
		err = i.writeStatus(job)
	case i.work.Has(jobstate.WriteProgress):
		err = jobstate.UpdateStatus(i.r.ctx, i.r.client, job, func(job *batchv1api.Job) error {
			jobstate.SetProgress(job, i.saved)
			return nil
		})
	case i.work.Has(jobstate.AwaitData):
		return
	}

	if err == nil {
		expired := jobstate.HasExpired(job, time.Now())
		if expired {
			i.warnf("is past its ttlSecondsAfterFinished, so Kubernetes deletes it")
		}
		err = jobstate.Update(i.r.ctx, i.r.client, job, func(job *batchv1api.Job) error {
			return jobstate.SetWork(job, i.work.Without(jobstate.WriteStatus, jobstate.WriteProgress))
		})
		if expired {
			err = client.IgnoreNotFound(err)
		}
	}
	if err != nil {
		i.r.errorf(i.namespace, "Job %s stays paused and unfinished; restore this backup again to finish it: %w", job.Name, err)
	}
}

func (i *jobItem) writeStatus(job *batchv1api.Job) error {
	write := func(withInterim bool) error {
		return jobstate.UpdateStatus(i.r.ctx, i.r.client, job, func(job *batchv1api.Job) error {
			jobstate.SetFinished(job, i.saved, i.decision.Phase, time.Now())
			job.Status.Conditions = slices.DeleteFunc(job.Status.Conditions, func(c batchv1api.JobCondition) bool {
				return !withInterim && c.Type == batchv1api.JobSuccessCriteriaMet
			})
			return nil
		})
	}
	err := write(true)
	// Kubernetes 1.30 allows SuccessCriteriaMet only beside a success policy.
	if apierrors.IsInvalid(err) && i.decision.Phase == policy.JobCompleted && write(false) == nil {
		return nil
	}
	return err
}

// takeOver finishes a Job that an earlier restore left marked. It starts the
// Job only if this restore's own decision says so.
func (i *jobItem) takeOver(job *batchv1api.Job) Item {
	r := i.r
	if !r.isFromThisBackup(job) {
		i.warnf("exists and is unfinished; only a restore of backup %s can finish it", job.Labels[velerov1api.BackupNameLabel])
		return skipped
	}
	if err := r.checkAbandoned(job); err != nil {
		i.warnf("exists and is unfinished: %w", err)
		return skipped
	}

	owed := jobstate.WorkOf(job)
	action := i.decision.Action
	switch {
	case owed.Has(jobstate.WriteStatus), jobstate.IsFinished(job):
		action = policy.RestoreFinished
	case action == policy.Skip:
		action = policy.RestorePaused
	}

	i.carryTemplate(&job.Spec.Template)
	i.noteClaims()
	i.keepOwedClaims(owed)
	i.work.Steps = i.stepsFor(action, i.work.Claims)
	if action != policy.RestorePaused {
		i.work.Steps = append(i.work.Steps, jobstate.Release)
	}

	r.log.Infof("Finishing Job %s/%s, which restore %s left unfinished", i.namespace, job.Name, job.Labels[velerov1api.RestoreNameLabel])
	err := jobstate.Update(r.ctx, r.client, job, func(job *batchv1api.Job) error {
		if !jobstate.IsUnfinished(job) {
			return errMarkGone
		}
		job.Labels[velerov1api.RestoreNameLabel] = r.restoreLabel
		if i.work.Has(jobstate.WriteStatus) && !jobstate.IsFinished(job) {
			job.Spec.Suspend = ptr.To(true)
		}
		return jobstate.SetWork(job, i.work)
	})
	if !i.ok(err) {
		return failed
	}
	if jobstate.IsUnfinished(job) {
		i.takeSteps(job)
	}
	return updated
}

// keepOwedClaims goes on waiting for the data that an earlier restore failed to
// bring and this one does not bring either.
func (i *jobItem) keepOwedClaims(owed jobstate.Work) {
	i.work.Fillable = sets.List(sets.New(i.work.Fillable...).Insert(owed.Fillable...))
	for _, name := range owed.Claims {
		// The earlier restore may have failed before it saw that the claim is live.
		c := i.r.claim(i.namespace, name)
		neverOwed := c.refused && !slices.Contains(owed.Fillable, string(c.meta.UID))
		if !neverOwed && !slices.Contains(i.work.Claims, name) && !i.wasMoved(name) {
			i.work.Claims = append(i.work.Claims, name)
			i.r.errorf(i.namespace, "Job %s stays paused and unfinished: this restore does not bring the data of its claim %s", i.saved.Name, name)
		}
	}
}

// wasMoved reports whether the data mover has filled a claim, which it binds only then.
func (i *jobItem) wasMoved(name string) bool {
	live := &corev1api.PersistentVolumeClaim{}
	return i.r.client.Get(i.r.ctx, key(i.namespace, name), live) == nil && isForMover(live) && live.Spec.VolumeName != ""
}
