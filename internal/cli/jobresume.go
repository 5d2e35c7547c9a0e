package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	batchv1api "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	kbclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/internal/jobresume"
	"github.com/velero-policies/velero-policies/internal/jobstate"
	"github.com/velero-policies/velero-policies/pkg/policy"
)

func newJobResumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume [NAMESPACE/NAME...]",
		Short: "Resume Jobs that a restore paused",
		Long: `Give paused Jobs their original spec back, so that they run.

At least one of --restore, --selector, --phase and a name is needed, and a Job
must match all that are given. A Job that had completed or failed when it was
backed up is resumed only by its name or by --phase.`,
		Example: `  # Resume one Job.
  velero job resume billing/payout-42

  # See which Jobs of a restore would be resumed.
  velero job resume --restore nightly-1 --dry-run

  # Give the failed Jobs of one app another try.
  velero job resume --selector app=reports --phase failed`,
		ValidArgsFunction: completeFromCluster(func(ctx context.Context, c kbclient.Client, _ string) (names []string, err error) {
			rows, err := jobresume.List(ctx, c, kbclient.ObjectKey{})
			for _, row := range rows {
				names = append(names, row.Namespace+"/"+row.Name)
			}
			return names, err
		}),
	}
	restore := addRestoreFlag(cmd)
	selector := cmd.Flags().StringP("selector", "l", "", "Only the Jobs that match this label selector.")
	phases := cmd.Flags().StringSlice("phase", nil, "Only the Jobs that were backed up in one of these phases: completed, failed, running, pending.")
	dryRun := cmd.Flags().Bool("dry-run", false, "Have the API server check each change, and make none.")
	completeFlag(cmd, "phase", completeWords(policy.JobPhases()))

	return runs(cmd, func(cmd *cobra.Command, args []string) error {
		// An unset shell variable must not widen the selection.
		for name, empty := range map[string]bool{"restore": *restore == "", "selector": strings.TrimSpace(*selector) == "", "phase": len(*phases) == 0} {
			if empty && cmd.Flags().Changed(name) {
				return fmt.Errorf("--%s is empty", name)
			}
		}
		selection, err := parseJobSelection(*selector, *phases, args)
		if err != nil {
			return err
		}
		factory := factoryFor(cmd)
		selection.Restore = kbclient.ObjectKey{Namespace: factory.Namespace(), Name: *restore}
		if selection.IsEmpty() {
			return errors.New("say which Jobs to resume, with --restore, --selector, --phase or NAMESPACE/NAME; `velero job get` lists them")
		}
		c, err := factory.KubebuilderClient()
		if err != nil {
			return err
		}
		return resumeJobs(cmd, c, selection, *dryRun)
	})
}

func parseJobSelection(selector string, phases, names []string) (selection jobresume.Selection, err error) {
	if selection.Labels, err = labels.Parse(selector); err != nil {
		return selection, fmt.Errorf("--selector: %w", err)
	}
	for _, text := range phases {
		phase, err := policy.ParseJobPhase(text)
		if err != nil {
			return selection, fmt.Errorf("--phase: %w", err)
		}
		selection.Phases = append(selection.Phases, phase)
	}
	for _, text := range names {
		namespace, name, _ := strings.Cut(text, "/")
		if namespace == "" || name == "" || strings.Contains(name, "/") {
			return selection, fmt.Errorf("%q is not NAMESPACE/NAME; --namespace is Velero's namespace, not the Job's", text)
		}
		selection.Names = append(selection.Names, kbclient.ObjectKey{Namespace: namespace, Name: name})
	}
	return selection, nil
}

func resumeJobs(cmd *cobra.Command, c kbclient.Client, selection jobresume.Selection, dryRun bool) error {
	out, verb := cmd.OutOrStdout(), "Resumed"
	if dryRun {
		c, verb = kbclient.NewDryRunClient(c), "Would resume"
	}
	result, err := jobresume.Resume(cmd.Context(), c, selection, func(job *batchv1api.Job) {
		note := ""
		switch {
		case jobstate.IsQueued(job):
			note = " Kueue decides when it starts."
		case ptr.Deref(job.Spec.Suspend, false):
			note = " It is still suspended, as in the backup."
		}
		fmt.Fprintf(out, "%s Job %s/%s with parallelism %d.%s\n", verb, job.Namespace, job.Name, ptr.Deref(job.Spec.Parallelism, 1), note)
	})
	switch {
	case result.LeftEnded > 0:
		fmt.Fprintf(out, "Left %s paused that had completed or failed. To run one again, name it or use --phase.\n", countJobs(result.LeftEnded))
	case result.Resumed == 0 && err == nil:
		fmt.Fprintln(out, "No paused Job matches.")
	}
	return err
}
