package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/sirupsen/logrus"
	corev1api "k8s.io/api/core/v1"

	"github.com/velero-policies/velero-policies/internal/retention"
	"github.com/velero-policies/velero-policies/internal/store"
)

// confirmEvery bounds how long deletion goes on after its resource has changed or gone.
const confirmEvery = time.Second

// The reasons of a node's problem, beside those of a refusal.
const (
	reasonScanFailed   = "ScanFailed"
	reasonLookupFailed = "LookupFailed"
	reasonDeleteFailed = "DeleteFailed"
	reasonOverLimit    = "OverLimit"
)

// sweeper keeps one folder within its policy.
type sweeper struct {
	controller *reconciler
	log        logrus.FieldLogger
	folder     *store.Folder
	watcher    *store.Watcher
	findings   once
	// inEffect is the policyChangedAt of the policy whose first archive has arrived.
	inEffect time.Time
}

func newSweeper(controller *reconciler, folder *store.Folder) *sweeper {
	return &sweeper{
		controller: controller,
		log:        controller.log.WithField("directory", folder.Path()),
		folder:     folder,
		watcher:    store.NewWatcher(controller.folderChanged),
	}
}

func (s *sweeper) stop() {
	s.watcher.Close()
	forgetGauges(s.folder.Path())
}

// outcome is how a sweep ended.
type outcome struct {
	problem *problem
	// retry asks for the next sweep sooner than usual.
	retry bool
	// err says that the resource could not be confirmed, so that its status is left alone.
	err error
}

func (s *sweeper) sweep(ctx context.Context, res *resource, order *order) (result outcome) {
	defer func() {
		if p := result.problem; p != nil && s.findings.isNew(p.reason+p.message) {
			s.log.WithFields(logrus.Fields{"reason": p.reason, "cause": p.message}).Warn("This node does not meet its checkpoint policy")
		}
		s.findings.endRound()
	}()

	listing, err := s.scan()
	if errors.Is(err, fs.ErrNotExist) {
		// The kubelet makes the folder for the node's first checkpoint.
		if s.findings.isNew("no folder") {
			s.log.Info("The checkpoint folder does not exist yet")
		}
		setGauges(s.folder.Path(), listing, nil)
		return outcome{retry: true}
	} else if err != nil {
		return outcome{problem: problemf(reasonScanFailed, "%v", err), retry: true}
	}
	now := time.Now()
	s.reportUncounted(listing, now)
	var deleted []retention.Verdict
	defer func() { setGauges(s.folder.Path(), listing, deleted) }()

	changedAt := res.status.PolicyChangedAt.Time
	arrived := func(a retention.Archive) bool { return a.ArrivedAfter(changedAt, now) }
	if order.Spec.ApplyPoliciesImmediately || slices.ContainsFunc(listing.Archives, arrived) {
		s.inEffect = changedAt
	}
	if !s.inEffect.Equal(changedAt) && !order.Spec.DryRun {
		if s.findings.isNew("waiting since " + changedAt.String()) {
			s.log.Info("The checkpoint policy takes effect when the next archive arrives")
		}
		return outcome{}
	}

	plan, err := s.controller.owners.Decide(ctx, listing.Archives, order.Policies, now)
	if err != nil {
		// Orphans that were taken to exist would push out the archives of live Pods.
		return outcome{problem: problemf(reasonLookupFailed, "Nothing is deleted: %v", err), retry: true}
	}
	switch {
	case order.Spec.DryRun:
		s.rehearse(ctx, res, plan.Delete)
	case order.Spec.ApplyPoliciesImmediately:
		deleted, result = s.delete(ctx, res, plan.Delete)
	default:
		deleted, result = s.delete(ctx, res, arrivalLast(plan, arrived))
	}
	if result.problem == nil && len(plan.Overruns) > 0 {
		result.problem = overLimit(plan.Overruns)
	}
	return result
}

func (s *sweeper) scan() (store.Listing, error) {
	err := s.watcher.Follow(s.folder.Path())
	if err != nil && !errors.Is(err, fs.ErrNotExist) && s.findings.isNew("no watch") {
		s.log.WithError(err).Warnf("Cannot watch the checkpoint folder, so a change takes up to %s to be noticed", rescanEvery)
	}
	return s.folder.Scan()
}

func (s *sweeper) reportUncounted(listing store.Listing, now time.Time) {
	report := func(name, reason string) {
		if s.findings.isNew(name + "/" + reason) {
			s.log.WithFields(logrus.Fields{"file": name, "reason": reason}).Info("Not counting a file in the checkpoint folder")
		}
	}
	for _, ignored := range listing.Ignored {
		report(ignored.Name, ignored.Reason)
	}
	for _, archive := range listing.Archives {
		if archive.FromTheFuture(now) {
			report(archive.Name, "dated more than a day ahead")
		} else if !archive.Complete {
			report(archive.Name, "incomplete: still being written, or cut short")
		}
	}
}

// arrivalLast puts off the deletion of the last archive that arrived after the
// policy changed. It is all that tells a restarted controller to finish the sweep.
func arrivalLast(plan retention.Plan, arrived func(retention.Archive) bool) []retention.Verdict {
	if slices.ContainsFunc(plan.Keep, func(v retention.Verdict) bool { return arrived(v.Archive) }) {
		return plan.Delete
	}
	for i, verdict := range slices.Backward(plan.Delete) {
		if arrived(verdict.Archive) {
			return slices.Concat(plan.Delete[:i], plan.Delete[i+1:], plan.Delete[i:i+1])
		}
	}
	return plan.Delete
}

func (s *sweeper) rehearse(ctx context.Context, res *resource, doomed []retention.Verdict) {
	// A new generation gets an Event even when it would delete the same archives.
	changed := s.findings.isNew(fmt.Sprint("dry run of ", res.GetUID(), res.GetGeneration())) && len(doomed) > 0
	for _, verdict := range doomed {
		if s.findings.isNew(verdict.Name + "/" + verdict.Rule) {
			s.logOf(verdict).Info("Dry run: would delete a checkpoint archive")
			changed = true
		}
	}
	if changed {
		s.controller.event(ctx, res, corev1api.EventTypeNormal, "DryRun", "would delete "+describe(doomed))
	}
}

func (s *sweeper) delete(ctx context.Context, res *resource, doomed []retention.Verdict) (deleted []retention.Verdict, result outcome) {
	var confirmedAt time.Time
	for _, verdict := range doomed {
		if ctx.Err() != nil || time.Since(confirmedAt) > confirmEvery {
			if err := s.controller.confirm(ctx, res); err != nil {
				result.err = fmt.Errorf("deleting nothing more until the resource %s is confirmed: %w", res.GetName(), err)
				break
			}
			confirmedAt = time.Now()
		}
		switch err := s.folder.Remove(verdict.Name); {
		case err == nil:
			s.logOf(verdict).Info("Deleted a checkpoint archive")
			countDeletion(s.folder.Path(), verdict)
			deleted = append(deleted, verdict)
		case errors.Is(err, store.ErrSpared):
			result.retry = true
		case result.problem == nil:
			result.problem, result.retry = problemf(reasonDeleteFailed, "%q", err), true
		}
	}
	if len(deleted) > 0 {
		s.controller.event(ctx, res, corev1api.EventTypeNormal, "Deleted", "deleted "+describe(deleted))
	}
	return deleted, result
}

func (s *sweeper) logOf(v retention.Verdict) logrus.FieldLogger {
	return s.log.WithFields(logrus.Fields{"file": v.Name, "bytes": v.Size, "policy": v.Policy, "rule": v.Rule, "reason": v.Reason})
}

func describe(verdicts []retention.Verdict) string {
	var bytes int64
	for _, verdict := range verdicts {
		bytes += verdict.Size
	}
	return fmt.Sprintf("%s, %d bytes (%s)", english.Plural(len(verdicts), "archive", ""), bytes, humanize.IBytes(uint64(bytes)))
}

func overLimit(overruns []string) *problem {
	const why = "a limit takes neither a pinned archive nor a group's newest"
	if len(overruns) == 1 {
		return problemf(reasonOverLimit, "%s: %s", overruns[0], why)
	}
	return problemf(reasonOverLimit, "%s, with %d more such cases: %s", overruns[0], len(overruns)-1, why)
}
