package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	veleroflag "github.com/vmware-tanzu/velero/pkg/cmd/util/flag"
	corev1api "k8s.io/api/core/v1"

	"github.com/velero-policies/velero-policies/internal/jobpolicy"
	"github.com/velero-policies/velero-policies/internal/jobresume"
	"github.com/velero-policies/velero-policies/pkg/policy"
)

const (
	jobPolicyFlag      = "job-restore-policy"
	restorePolicyFlag  = "resource-policies-configmap"
	restorePolicyAlias = "resource-policy-configmap"
)

// addJobPolicyFlags extends a command that has the flags of `restore create`.
// By the time it runs, its --annotations are valid and hold the Job policies.
func addJobPolicyFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Lookup(restorePolicyFlag).Usage = "ConfigMap that holds the restore's resource policy: jobRestorePolicies and resource filters."
	flags.Var(flagAlias{flags, restorePolicyFlag}, restorePolicyAlias, "Another spelling of --"+restorePolicyFlag+".")
	values := flags.StringArray(jobPolicyFlag, nil,
		"What to do with Jobs that no rule of the resource policy matches, as a list of `[PHASE=]ACTION`. "+
			"Actions: skip, restore-paused, restore-as-is, restore-finished. Phases: completed, failed, running, pending. "+
			"By default, completed Jobs are skipped and all others are paused.")

	var choices []string
	for _, action := range policy.JobActions() {
		choices = append(choices, string(action))
		for _, phase := range policy.JobPhases() {
			choices = append(choices, fmt.Sprintf("%s=%s", phase, action))
		}
	}
	completeFlag(cmd, jobPolicyFlag, completeWords(choices))
	completeFlag(cmd, restorePolicyAlias, completeNames(corev1api.SchemeGroupVersion, "ConfigMap"))

	before(cmd, func(*cobra.Command, []string) error {
		annotations := flags.Lookup("annotations").Value.(*veleroflag.Map).Data()
		if _, errs := jobpolicy.ParseAnnotations(annotations); len(errs) > 0 {
			return fmt.Errorf("--annotations: %w", errors.Join(errs...))
		}
		if len(*values) == 0 {
			return nil
		}
		if err := jobpolicy.AddShorthand(annotations, strings.Join(*values, ",")); err != nil {
			return fmt.Errorf("--%s: %w", jobPolicyFlag, err)
		}
		return nil
	})
}

// flagAlias is a flag that sets another.
type flagAlias struct {
	flags *pflag.FlagSet
	name  string
}

func (a flagAlias) Set(value string) error { return a.flags.Set(a.name, value) }
func (a flagAlias) String() string         { return a.flags.Lookup(a.name).Value.String() }
func (a flagAlias) Type() string           { return a.flags.Lookup(a.name).Value.Type() }

// reportPausedJobs ends `restore create --wait` with the Jobs that wait for the user.
func reportPausedJobs(cmd *cobra.Command, args []string, create step) error {
	flag := func(name string) string { return cmd.Flags().Lookup(name).Value.String() }
	if flag("wait") != "true" || flag("output") != "" {
		return create(cmd, args)
	}
	if len(args) == 0 {
		// This is the name that Velero would choose, and keep to itself.
		args = []string{flag("from-backup") + flag("from-schedule") + time.Now().Format("-20060102150405")}
	}
	if err := create(cmd, args); err != nil {
		return err
	}

	rows, err := listPausedJobs(cmd, args[0])
	if err != nil {
		// The restore itself is unaffected, and so is the exit status.
		cmd.PrintErrf("Could not count the paused Jobs: %v\n", err)
		return nil
	}
	unfinished := 0
	for _, row := range rows {
		if row.State == jobresume.Unfinished {
			unfinished++
		}
	}
	if unfinished > 0 {
		fmt.Fprintf(cmd.OutOrStdout(), "The restore left %s unfinished. Fix its errors, then restore the same backup again.\n", countJobs(unfinished))
	}
	if len(rows) > 0 {
		selection := "--restore " + args[0]
		if cmd.Flags().Changed("namespace") {
			selection += " --namespace " + flag("namespace")
		}
		fmt.Fprintf(cmd.OutOrStdout(), "The restore left %s paused. List with `velero job get %s`, and resume with `velero job resume %[2]s`.\n",
			countJobs(len(rows)), selection)
	}
	return nil
}
