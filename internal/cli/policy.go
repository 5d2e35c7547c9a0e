package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/velero-policies/velero-policies/internal/fieldquery"
	"github.com/velero-policies/velero-policies/internal/policycheck"
	"github.com/velero-policies/velero-policies/internal/printable"
	"github.com/velero-policies/velero-policies/pkg/policy"
)

func addPolicyCommands(root *cobra.Command) {
	group := &cobra.Command{Use: "policy", Short: "Work with policy files"}
	group.AddCommand(newPolicyValidateCommand())
	root.AddCommand(group)
}

func newPolicyValidateCommand() *cobra.Command {
	var live bool
	cmd := &cobra.Command{
		Use:   "validate FILE...",
		Short: "Check policy files as the server would",
		Long: `Check policy files as the server would, and report every problem with its path and line.

A FILE is a resource policy, or a manifest of ConfigMaps that each hold one and of
CheckpointRestoreOperators. "-" is standard input. No cluster is needed without --live.
The exit status is 1 if any file has an error.`,
		Example: `  # Check a policy before it goes into a ConfigMap.
  velero policy validate nightly.yaml

  # Check the one in the cluster, and count what its field selectors match.
  kubectl -n velero get configmap nightly -o yaml | velero policy validate --live -`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt),
	}
	cmd.Flags().BoolVar(&live, "live", false, "Also check field selectors against the cluster, and print how many objects each entry matches.")
	return runs(cmd, func(cmd *cobra.Command, files []string) error {
		invalid := 0
		for _, file := range files {
			valid, err := validatePolicyFile(cmd, file, live)
			if err != nil {
				return err
			}
			if !valid {
				invalid++
			}
		}
		if invalid > 0 {
			return fmt.Errorf("not valid: %d of %d files", invalid, len(files))
		}
		return nil
	})
}

// validatePolicyFile prints its findings. Its error is for a cluster that cannot be asked.
func validatePolicyFile(cmd *cobra.Command, file string, live bool) (valid bool, err error) {
	valid = true
	for _, report := range checkPolicyFile(cmd.InOrStdin(), file) {
		say := func(format string, args ...any) {
			subject := file
			if report.Object != "" {
				subject += ": " + report.Object
			}
			fmt.Fprintln(cmd.OutOrStdout(), printable.Text(subject+": "+fmt.Sprintf(format, args...)))
		}
		if report.Sections != nil {
			for _, warning := range report.Sections.Warnings {
				say("warning: %s", warning)
			}
			if live && len(report.Problems) == 0 && len(report.Sections.FieldEntries) > 0 {
				if report.Problems, err = countMatches(cmd, report.Sections.FieldEntries, say); err != nil {
					return false, fmt.Errorf("--live could not ask the cluster: %w", err)
				}
			}
		}
		for _, problem := range report.Problems {
			say("error: %s", problem)
			valid = false
		}
		if len(report.Problems) == 0 {
			say("%s", report.Summary())
		}
	}
	return valid, nil
}

func checkPolicyFile(stdin io.Reader, name string) []policycheck.Report {
	data, err := readYAMLFile(stdin, name)
	if err != nil {
		return []policycheck.Report{{Problems: []string{err.Error()}}}
	}
	return policycheck.File(data)
}

func countMatches(cmd *cobra.Command, entries []policy.FieldEntry, say func(string, ...any)) (problems []string, err error) {
	config, err := factoryFor(cmd).ClientConfig()
	if err != nil {
		return nil, err
	}
	// The server's own rate, in place of client-go's five requests a second.
	config.QPS, config.Burst = 100, 100
	tallies, refusals, err := fieldquery.Count(cmd.Context(), config, entries)
	for _, tally := range tallies {
		say("%s matches %d of %s", tally.Place, tally.Objects, tally.Resource)
		if tally.Objects == 0 {
			say("warning: %s matches nothing. Values are exact, letter case included", tally.Place)
		} else if len(tally.MissingNames) > 0 {
			say("warning: %s: these names match nothing: %q", tally.Place, tally.MissingNames)
		}
	}
	for _, refusal := range refusals {
		problems = append(problems, refusal.Error())
	}
	return problems, err
}
