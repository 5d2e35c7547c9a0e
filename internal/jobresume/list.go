// Package jobresume finds the Jobs that restores have paused, and resumes them.
package jobresume

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"github.com/vmware-tanzu/velero/pkg/label"
	batchv1api "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/internal/jobstate"
	"github.com/velero-policies/velero-policies/pkg/policy"
)

// State says whether a paused Job can be resumed.
type State string

// The states of a paused Job.
const (
	Paused     State = "paused"
	Unfinished State = "unfinished"
	Damaged    State = "damaged"
)

// Row describes one paused Job. A damaged one has no phase, originals or reason.
type Row struct {
	Namespace           string          `json:"namespace"`
	Name                string          `json:"name"`
	Restore             string          `json:"restore"`
	State               State           `json:"state"`
	Phase               policy.JobPhase `json:"phase,omitempty"`
	OriginalParallelism *int32          `json:"originalParallelism,omitempty"`
	OriginalSuspend     *bool           `json:"originalSuspend,omitempty"`
	Reason              string          `json:"reason,omitempty"`
	// Steps are those that an unfinished Job still needs.
	Steps []jobstate.Step `json:"steps,omitempty"`
}

// List describes the paused Jobs of all namespaces. restore is the Restore
// that paused them, and has no name to stand for any.
func List(ctx context.Context, c client.Reader, restore client.ObjectKey) ([]Row, error) {
	jobs, err := pausedJobs(ctx, c, restore)
	if err != nil {
		return nil, err
	}
	rows := make([]Row, len(jobs))
	for i := range jobs {
		job := &jobs[i]
		row := Row{Namespace: job.Namespace, Name: job.Name, Restore: job.Labels[velerov1api.RestoreNameLabel], State: Damaged}
		if marks, err := jobstate.Read(job); err == nil {
			row.State, row.Phase, row.Reason = Paused, marks.Phase, marks.Reason
			row.OriginalParallelism, row.OriginalSuspend = &marks.Parallelism, &marks.Suspend
		}
		if jobstate.IsUnfinished(job) {
			row.State, row.Steps = Unfinished, jobstate.WorkOf(job).Steps
		}
		rows[i] = row
	}
	return rows, nil
}

func pausedJobs(ctx context.Context, c client.Reader, restore client.ObjectKey) ([]batchv1api.Job, error) {
	selector := client.MatchingLabels{jobstate.PausedLabel: "true"}
	if restore.Name != "" {
		selector[velerov1api.RestoreNameLabel] = label.GetValidName(restore.Name)
	}
	list := &batchv1api.JobList{}
	if err := c.List(ctx, list, selector); err != nil {
		return nil, fmt.Errorf("listing Jobs: %w", err)
	}
	// The Jobs of a Restore that was deleted can still be found by its name.
	if restore.Name != "" && len(list.Items) == 0 {
		if err := c.Get(ctx, restore, &velerov1api.Restore{}); apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("there is no restore %q in namespace %s, and no Job that it paused", restore.Name, restore.Namespace)
		} else if err != nil {
			return nil, err
		}
	}

	jobs := slices.DeleteFunc(list.Items, func(job batchv1api.Job) bool {
		return !jobstate.IsPaused(&job) && !jobstate.IsUnfinished(&job)
	})
	slices.SortFunc(jobs, func(a, b batchv1api.Job) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return jobs, nil
}
