// Package jobstate holds the changes that a restore makes to a Job object,
// and their reverse: the pause, the mark of unfinished work, and the status.
package jobstate

import (
	"errors"
	"fmt"
	"strconv"

	batchv1api "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/velero-policies/velero-policies/pkg/policy"
)

// PausedLabel is on every Job that a restore paused.
const PausedLabel = "velero.io/job-paused"

const (
	phaseAnnotation       = "velero.io/job-phase"
	reasonAnnotation      = "velero.io/job-paused-reason"
	parallelismAnnotation = "velero.io/job-original-parallelism"
	suspendAnnotation     = "velero.io/job-original-suspend"
)

// Marks is what a paused Job remembers.
type Marks struct {
	Phase       policy.JobPhase
	Reason      string
	Parallelism int32
	Suspend     bool
}

// Pause keeps job from starting Pods, and records how to undo that.
func Pause(job *batchv1api.Job, phase policy.JobPhase, reason string) {
	meta := &job.ObjectMeta
	metav1.SetMetaDataLabel(meta, PausedLabel, "true")
	metav1.SetMetaDataAnnotation(meta, phaseAnnotation, string(phase))
	metav1.SetMetaDataAnnotation(meta, reasonAnnotation, reason)
	metav1.SetMetaDataAnnotation(meta, parallelismAnnotation, strconv.Itoa(int(ptr.Deref(job.Spec.Parallelism, 1))))
	metav1.SetMetaDataAnnotation(meta, suspendAnnotation, strconv.FormatBool(isSuspended(job)))
	for kueues, ours := range kueueAnnotations {
		renameAnnotation(job, kueues, ours)
	}

	job.Spec.Parallelism = ptr.To[int32](0)
	if needsSuspend(job) {
		job.Spec.Suspend = ptr.To(true)
	}
}

// HasMarks reports whether a restore once paused job.
func HasMarks(job *batchv1api.Job) bool {
	return metav1.HasLabel(job.ObjectMeta, PausedLabel)
}

// IsPaused reports whether a restore's pause still holds. The marks alone do
// not tell, since they stay on a Job that was resumed by hand.
func IsPaused(job *batchv1api.Job) bool {
	return HasMarks(job) && isHeld(job) && !IsFinished(job)
}

func isHeld(job *batchv1api.Job) bool {
	return ptr.Deref(job.Spec.Parallelism, 1) == 0 || isSuspended(job) && (needsSuspend(job) || IsUnfinished(job))
}

func isSuspended(job *batchv1api.Job) bool { return ptr.Deref(job.Spec.Suspend, false) }

// Read returns the marks of a paused Job, or an error that names each damaged one.
func Read(job *batchv1api.Job) (Marks, error) {
	var errs []error
	check := func(key, want string, ok bool) {
		if value, present := job.Annotations[key]; !present {
			errs = append(errs, fmt.Errorf("annotation %s is missing", key))
		} else if !ok {
			errs = append(errs, fmt.Errorf("annotation %s is %q, not %s", key, value, want))
		}
	}

	phase, err := policy.ParseJobPhase(job.Annotations[phaseAnnotation])
	check(phaseAnnotation, "a phase", err == nil)
	parallelism, err := strconv.ParseInt(job.Annotations[parallelismAnnotation], 10, 32)
	check(parallelismAnnotation, "a number of Pods", err == nil && parallelism >= 0)
	suspend, err := strconv.ParseBool(job.Annotations[suspendAnnotation])
	check(suspendAnnotation, "true or false", err == nil)
	if len(errs) > 0 {
		return Marks{}, errors.Join(errs...)
	}
	return Marks{Phase: phase, Reason: job.Annotations[reasonAnnotation], Parallelism: int32(parallelism), Suspend: suspend}, nil
}

// Resume undoes Pause and removes every mark. A parallelism that was raised
// since then stays. If a mark is damaged, job is left as it is.
func Resume(job *batchv1api.Job) error {
	marks, err := Read(job)
	if err != nil {
		return err
	}
	// Clearing suspend would start a queued Job ahead of its turn.
	if isHeld(job) && isSuspended(job) && (!IsQueued(job) || IsFinished(job)) {
		job.Spec.Suspend = &marks.Suspend
	}
	if ptr.Deref(job.Spec.Parallelism, 1) == 0 {
		job.Spec.Parallelism = &marks.Parallelism
	}
	RemoveMarks(job)
	return nil
}

// RemoveMarks takes every mark off job, and leaves its spec as it is.
func RemoveMarks(job *batchv1api.Job) {
	for kueues, ours := range kueueAnnotations {
		renameAnnotation(job, ours, kueues)
	}
	for _, key := range markLabels {
		delete(job.Labels, key)
	}
	for _, key := range markAnnotations {
		delete(job.Annotations, key)
	}
}

var (
	markLabels      = []string{PausedLabel, UnfinishedLabel}
	markAnnotations = []string{
		phaseAnnotation, reasonAnnotation, parallelismAnnotation, suspendAnnotation, stepsAnnotation, claimsAnnotation, fillableAnnotation,
	}
)

// Mirror gives job the run state and the marks of live, so that an update
// from job neither pauses nor resumes live.
func Mirror(job, live *batchv1api.Job) {
	job.Spec.Parallelism, job.Spec.Suspend = live.Spec.Parallelism, live.Spec.Suspend
	job.Labels = copyKeys(job.Labels, live.Labels, markLabels...)
	// Kueue would suspend a Job that joins a queue.
	job.Labels = copyKeys(job.Labels, live.Labels, kueueQueueLabel)
	job.Annotations = copyKeys(job.Annotations, live.Annotations, markAnnotations...)
	for kueues, ours := range kueueAnnotations {
		job.Annotations = copyKeys(job.Annotations, live.Annotations, kueues, ours)
	}
}

func copyKeys(to, from map[string]string, keys ...string) map[string]string {
	if to == nil {
		to = map[string]string{}
	}
	for _, key := range keys {
		delete(to, key)
		if value, ok := from[key]; ok {
			to[key] = value
		}
	}
	return to
}

func renameAnnotation(job *batchv1api.Job, from, to string) {
	if value, ok := job.Annotations[from]; ok {
		job.Annotations[to] = value
		delete(job.Annotations, from)
	}
}
