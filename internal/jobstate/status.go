package jobstate

import (
	"cmp"
	"time"

	batchv1api "k8s.io/api/batch/v1"
	corev1api "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/velero-policies/velero-policies/pkg/policy"
)

// TrueCondition returns the first of the given conditions that is true, or nil.
func TrueCondition(status *batchv1api.JobStatus, types ...batchv1api.JobConditionType) *batchv1api.JobCondition {
	for _, want := range types {
		for i := range status.Conditions {
			if c := &status.Conditions[i]; c.Type == want && c.Status == corev1api.ConditionTrue {
				return c
			}
		}
	}
	return nil
}

// IsFinished reports whether the Job controller is done with job for good.
func IsFinished(job *batchv1api.Job) bool {
	return TrueCondition(&job.Status, batchv1api.JobComplete, batchv1api.JobFailed) != nil
}

// HasProgress reports whether some of a Job's completions were reached, but
// not all. Without spec.completions, one success would end the whole Job.
func HasProgress(saved *batchv1api.Job) bool {
	return saved.Spec.Completions != nil && saved.Status.Succeeded < *saved.Spec.Completions && progress(saved) > 0
}

// progress stops one short of the end, since a paused Job must not complete.
func progress(saved *batchv1api.Job) int32 {
	return min(succeeded(saved), *saved.Spec.Completions-1)
}

// succeeded includes Pods that the Job controller had seen end, but not yet counted.
func succeeded(job *batchv1api.Job) int32 {
	count := job.Status.Succeeded
	if uncounted := job.Status.UncountedTerminatedPods; uncounted != nil && job.Status.CompletedIndexes == "" {
		count += int32(len(uncounted.Succeeded)) //nolint:gosec // The controller caps this list at 500.
	}
	return count
}

// SetProgress copies the completions that saved, which HasProgress, had reached. Its
// start time stays behind, since that would trip the deadline when the Job is resumed.
func SetProgress(job, saved *batchv1api.Job) {
	if done := progress(saved); done > job.Status.Succeeded {
		job.Status.Succeeded, job.Status.CompletedIndexes = done, saved.Status.CompletedIndexes
	}
}

// SetFinished gives job the outcome of saved, in the form that the API server
// accepts: both conditions of the pair, a start time, and no Pod in flight.
func SetFinished(job, saved *batchv1api.Job, phase policy.JobPhase, now time.Time) {
	if IsFinished(job) {
		return
	}
	interim, final := batchv1api.JobSuccessCriteriaMet, batchv1api.JobComplete
	if phase == policy.JobFailed {
		interim, final = batchv1api.JobFailureTarget, batchv1api.JobFailed
	}

	var outcome batchv1api.JobCondition
	if found := TrueCondition(&saved.Status, final, interim); found != nil {
		outcome = *found
	}
	end := *firstSet(saved.Status.CompletionTime, &outcome.LastTransitionTime, &metav1.Time{Time: now})
	start := *firstSet(saved.Status.StartTime, &end)
	if !isSuspended(job) {
		// The start time of a Job that is not suspended cannot be changed.
		start = *firstSet(job.Status.StartTime, &start)
	}
	if end.Before(&start) {
		end = start
	}

	status := batchv1api.JobStatus{
		StartTime:        &start,
		Succeeded:        max(succeeded(saved), job.Status.Succeeded),
		Failed:           max(saved.Status.Failed, job.Status.Failed),
		CompletedIndexes: cmp.Or(saved.Status.CompletedIndexes, job.Status.CompletedIndexes),
		FailedIndexes:    saved.Status.FailedIndexes,
	}
	if phase == policy.JobCompleted {
		status.CompletionTime = &end
	}
	for _, conditionType := range []batchv1api.JobConditionType{interim, final} {
		status.Conditions = append(status.Conditions, batchv1api.JobCondition{
			Type: conditionType, Status: corev1api.ConditionTrue,
			Reason: outcome.Reason, Message: outcome.Message,
			LastProbeTime: end, LastTransitionTime: end,
		})
	}
	job.Status = status
}

func firstSet(times ...*metav1.Time) *metav1.Time {
	for _, t := range times {
		if !t.IsZero() {
			return t
		}
	}
	return nil
}

// HasExpired reports whether job is finished and past its ttlSecondsAfterFinished.
func HasExpired(job *batchv1api.Job, now time.Time) bool {
	end := TrueCondition(&job.Status, batchv1api.JobComplete, batchv1api.JobFailed)
	ttl := job.Spec.TTLSecondsAfterFinished
	return end != nil && ttl != nil && !now.Before(end.LastTransitionTime.Add(time.Duration(*ttl)*time.Second))
}
