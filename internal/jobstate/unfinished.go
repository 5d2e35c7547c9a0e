package jobstate

import (
	"slices"
	"strings"

	batchv1api "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// UnfinishedLabel is on a Job from its creation until a restore has taken
// the last step of its action. It outlives a crash of the server.
const UnfinishedLabel = "velero.io/job-unfinished"

const (
	stepsAnnotation    = "velero.io/job-unfinished-steps"
	claimsAnnotation   = "velero.io/job-unfinished-claims"
	fillableAnnotation = "velero.io/job-unfinished-claim-uids"
)

// Step is one thing that a restore does to a Job after creating it.
type Step string

// The steps, in the order in which they are taken.
const (
	// WriteProgress records the completions that were reached.
	WriteProgress Step = "progress"
	// WriteStatus makes the Job show as Complete or Failed.
	WriteStatus Step = "status"
	// AwaitData lasts until the data of Work.Claims has arrived.
	AwaitData Step = "volume-data"
	// Release ends a pause that only served the other steps.
	Release Step = "release"
)

// Work is what a restore still owes a Job.
type Work struct {
	Steps []Step
	// Claims names the claims whose data the Job waits for.
	Claims []string
	// Fillable holds the UIDs of those that are known to have no newer data.
	Fillable []string
}

// Has reports whether step is still to be taken.
func (w Work) Has(step Step) bool { return slices.Contains(w.Steps, step) }

// Without returns the work that is left once steps are taken.
func (w Work) Without(steps ...Step) Work {
	w.Steps = slices.DeleteFunc(slices.Clone(w.Steps), func(s Step) bool { return slices.Contains(steps, s) })
	return w
}

// IsUnfinished reports whether a restore still owes job a step.
func IsUnfinished(job *batchv1api.Job) bool {
	return metav1.HasLabel(job.ObjectMeta, UnfinishedLabel)
}

// WorkOf reads what SetWork recorded.
func WorkOf(job *batchv1api.Job) Work {
	isComma := func(r rune) bool { return r == ',' }
	work := Work{
		Claims:   strings.FieldsFunc(job.Annotations[claimsAnnotation], isComma),
		Fillable: strings.FieldsFunc(job.Annotations[fillableAnnotation], isComma),
	}
	for step := range strings.FieldsFuncSeq(job.Annotations[stepsAnnotation], isComma) {
		work.Steps = append(work.Steps, Step(step))
	}
	return work
}

// SetWork records the work that is left. When that is none, the unfinished
// mark goes. When it is only Release, the same change resumes the Job.
func SetWork(job *batchv1api.Job, work Work) error {
	if len(work.Steps) == 1 && work.Has(Release) {
		return Resume(job)
	}
	delete(job.Labels, UnfinishedLabel)
	delete(job.Annotations, stepsAnnotation)
	delete(job.Annotations, claimsAnnotation)
	delete(job.Annotations, fillableAnnotation)
	if len(work.Steps) == 0 {
		return nil
	}

	steps := make([]string, len(work.Steps))
	for i, step := range work.Steps {
		steps[i] = string(step)
	}
	metav1.SetMetaDataLabel(&job.ObjectMeta, UnfinishedLabel, "true")
	metav1.SetMetaDataAnnotation(&job.ObjectMeta, stepsAnnotation, strings.Join(steps, ","))
	if work.Has(AwaitData) {
		metav1.SetMetaDataAnnotation(&job.ObjectMeta, claimsAnnotation, strings.Join(work.Claims, ","))
		metav1.SetMetaDataAnnotation(&job.ObjectMeta, fillableAnnotation, strings.Join(work.Fillable, ","))
	}
	return nil
}
