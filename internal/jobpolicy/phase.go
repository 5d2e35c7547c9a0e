package jobpolicy

import (
	batchv1api "k8s.io/api/batch/v1"

	"github.com/velero-policies/velero-policies/internal/jobstate"
	"github.com/velero-policies/velero-policies/pkg/policy"
)

// phaseOf says how far a backed-up Job had come.
func phaseOf(job *batchv1api.Job) policy.JobPhase {
	// A Job that an earlier restore paused has lost the status that would tell.
	if marks, err := jobstate.Read(job); err == nil && jobstate.IsPaused(job) {
		return marks.Phase
	}

	status := &job.Status
	switch {
	case status.CompletionTime != nil, jobstate.TrueCondition(status, batchv1api.JobComplete, batchv1api.JobSuccessCriteriaMet) != nil:
		return policy.JobCompleted
	case jobstate.TrueCondition(status, batchv1api.JobFailed, batchv1api.JobFailureTarget) != nil:
		return policy.JobFailed
	case status.Active > 0, status.Succeeded > 0, status.Failed > 0:
		// Between two retries, a live Job shows failed Pods and nothing else.
		return policy.JobRunning
	default:
		return policy.JobPending
	}
}
