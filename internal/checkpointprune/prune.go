// Package checkpointprune applies a retention policy to a folder once, and reports on every file in it.
package checkpointprune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/velero-policies/velero-policies/internal/checkpointmanifest"
	"github.com/velero-policies/velero-policies/internal/checkpointowners"
	"github.com/velero-policies/velero-policies/internal/retention"
	"github.com/velero-policies/velero-policies/internal/store"
	criuv1 "github.com/velero-policies/velero-policies/pkg/apis/criu/v1"
)

// Options says what to prune.
type Options struct {
	Dir      string
	Resource *checkpointmanifest.Resource
	DryRun   bool
	// Cluster tells which Pods and namespaces are gone. Without it, all are taken to exist.
	Cluster *checkpointowners.Cluster
}

// Run returns an error only when it has deleted nothing. A deletion that fails is in the report.
func Run(ctx context.Context, options Options) (*Report, error) {
	folder, err := folderOf(options)
	if err != nil {
		return nil, err
	}
	listing, err := folder.Scan()
	if err != nil {
		return nil, fmt.Errorf("cannot list the checkpoint folder: %w", err)
	}

	report := &Report{Directory: folder.Path(), DryRun: options.DryRun || options.Resource.Spec.DryRun, Files: []File{}}
	plan := report.decide(ctx, listing.Archives, options)
	report.Warnings = append(report.Warnings, plan.Overruns...)
	for _, verdict := range plan.Delete {
		file := fileOf(verdict, Delete)
		if !report.DryRun {
			if err := folder.Remove(verdict.Name); errors.Is(err, store.ErrSpared) {
				file.Verdict, file.Rule, file.Reason = Keep, "", err.Error()
			} else if err != nil {
				file.Verdict, file.Reason = Failed, fmt.Sprintf("%s, but: %v", file.Reason, err)
			}
		}
		report.Files = append(report.Files, file)
	}
	for _, verdict := range plan.Keep {
		report.Files = append(report.Files, fileOf(verdict, Keep))
	}
	slices.SortFunc(report.Files, func(a, b File) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Pod, b.Pod), cmp.Compare(a.Container, b.Container),
			a.Time.Compare(b.Time), cmp.Compare(a.Name, b.Name))
	})
	for _, ignored := range listing.Ignored {
		report.Files = append(report.Files, File{Name: ignored.Name, Verdict: Ignore, Reason: ignored.Reason, Bytes: ignored.Size})
	}
	return report, nil
}

// folderOf keeps a policy that was written for one folder off another. The
// kubelet's usual folder is the exception: it stands for a copy of it too.
func folderOf(options Options) (*store.Folder, error) {
	root, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}
	dir := filepath.Clean(cmp.Or(options.Resource.Spec.CheckpointDirectory, root))
	folder, err := store.NewFolder(root, dir)
	if err == nil {
		return folder, nil
	}
	if filepath.ToSlash(dir) == criuv1.DefaultCheckpointDirectory {
		return store.NewFolder(root, root)
	}
	return nil, fmt.Errorf("the policy is for another folder: its checkpointDirectory %w: change --dir, or remove the field", err)
}

func (r *Report) decide(ctx context.Context, archives []retention.Archive, options Options) retention.Plan {
	const keptOrphans = "every Pod and namespace was taken to exist, so orphans stay"
	if options.Cluster == nil {
		plan := retention.Decide(archives, options.Resource.Policies, nil, time.Now())
		if len(plan.Unsure) > 0 {
			r.Warnings = append(r.Warnings, keptOrphans+": add --live to ask the cluster")
		}
		return plan
	}
	plan, err := options.Cluster.Decide(ctx, archives, options.Resource.Policies, time.Now())
	if err != nil {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s: %v", keptOrphans, err))
	}
	return plan
}

func fileOf(v retention.Verdict, verdict Verdict) File {
	return File{
		Name: v.Name, Verdict: verdict, Reason: v.Reason, Policy: v.Policy, Rule: v.Rule,
		Namespace: v.Owner.Namespace, Pod: v.Owner.Pod, Container: v.Owner.Container, Time: v.Taken, Bytes: v.Size,
	}
}
