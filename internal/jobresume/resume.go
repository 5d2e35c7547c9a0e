package jobresume

import (
	"context"
	"errors"
	"fmt"
	"slices"

	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"github.com/vmware-tanzu/velero/pkg/label"
	batchv1api "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/internal/jobstate"
	"github.com/velero-policies/velero-policies/pkg/policy"
)

// Selection says which Jobs to resume. Every part that is given must hold.
type Selection struct {
	// Restore has no name to stand for any.
	Restore client.ObjectKey
	Labels  labels.Selector
	Phases  []policy.JobPhase
	Names   []client.ObjectKey
}

// IsEmpty reports whether s would select every paused Job.
func (s Selection) IsEmpty() bool {
	return s.Restore.Name == "" && s.Labels.Empty() && len(s.Phases)+len(s.Names) == 0
}

// Result counts what Resume did.
type Result struct {
	Resumed int
	// LeftEnded counts the selected Jobs that had completed or failed. Running
	// one again must be asked for by its name or its phase.
	LeftEnded int
}

// Resume gives the selected Jobs their own spec back, and tells resumed of
// each. A Job that cannot be resumed is left as it is, and does not stop the
// others: the error names every such Job.
func Resume(ctx context.Context, c client.Client, s Selection, resumed func(*batchv1api.Job)) (Result, error) {
	var result Result
	jobs, errs := s.jobs(ctx, c)
	for _, job := range jobs {
		// Damaged marks hide the phase, so such a Job goes on to be refused.
		if marks, err := jobstate.Read(job); err == nil && len(s.Names)+len(s.Phases) == 0 &&
			(marks.Phase == policy.JobCompleted || marks.Phase == policy.JobFailed) && !jobstate.IsUnfinished(job) {
			result.LeftEnded++
			continue
		}
		if err := jobstate.Update(ctx, c, job, resume); err != nil {
			errs = append(errs, notResumed(client.ObjectKeyFromObject(job), err))
			continue
		}
		result.Resumed++
		resumed(job)
	}
	return result, errors.Join(errs...)
}

func resume(job *batchv1api.Job) error {
	switch {
	case !jobstate.HasMarks(job):
		return errors.New("no restore has paused it")
	case jobstate.IsUnfinished(job):
		return fmt.Errorf("its restore is unfinished; unless restore %s is still running, restore backup %s again, which finishes it",
			job.Labels[velerov1api.RestoreNameLabel], job.Labels[velerov1api.BackupNameLabel])
	}
	if err := jobstate.Resume(job); err != nil {
		return fmt.Errorf("its marks are damaged; correct them with kubectl annotate: %w", err)
	}
	return nil
}

func (s Selection) jobs(ctx context.Context, c client.Reader) (jobs []*batchv1api.Job, errs []error) {
	if len(s.Names) == 0 {
		paused, err := pausedJobs(ctx, c, s.Restore)
		for i := range paused {
			if s.check(&paused[i]) == nil {
				jobs = append(jobs, &paused[i])
			}
		}
		return jobs, []error{err}
	}

	for i, name := range s.Names {
		if slices.Contains(s.Names[:i], name) {
			continue
		}
		job := &batchv1api.Job{}
		err := c.Get(ctx, name, job)
		if err == nil {
			err = s.check(job)
		}
		if err != nil {
			errs = append(errs, notResumed(name, err))
			continue
		}
		jobs = append(jobs, job)
	}
	return jobs, errs
}

// check says which part of the selection, if any, leaves job out.
func (s Selection) check(job *batchv1api.Job) error {
	if s.Restore.Name != "" && job.Labels[velerov1api.RestoreNameLabel] != label.GetValidName(s.Restore.Name) {
		return fmt.Errorf("restore %q did not pause it", s.Restore.Name)
	}
	if !s.Labels.Matches(labels.Set(job.Labels)) {
		return fmt.Errorf("its labels do not match %s", s.Labels)
	}
	if marks, err := jobstate.Read(job); err == nil && len(s.Phases) > 0 && !slices.Contains(s.Phases, marks.Phase) {
		return fmt.Errorf("its phase was %s, which --phase does not list", marks.Phase)
	}
	return nil
}

func notResumed(name client.ObjectKey, cause error) error {
	return fmt.Errorf("job %q was not resumed: %w", name.String(), cause)
}
