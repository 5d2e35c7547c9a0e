package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	veleroflag "github.com/vmware-tanzu/velero/pkg/cmd/util/flag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/velero-policies/velero-policies/internal/fieldrule"
)

const fieldSelectorFlag = "field-selector"

// addFieldSelectors gives backups and schedules --field-selector, and lets a
// backup that has a policy go without a name.
func addFieldSelectors(root *cobra.Command) {
	for _, noun := range []string{"backup", "schedule"} {
		for _, cmd := range createCommands(root, noun) {
			// An array, because a slice flag would split the selector at its commas.
			selectors := cmd.Flags().StringArray(fieldSelectorFlag, nil,
				"Back up only those objects of a resource that match, as `RESOURCE:SELECTOR`, such as secrets:type=kubernetes.io/tls. "+
					"Terms joined by commas must all hold, and metadata.name takes globs. "+
					"Repeated flags add up, with each other and with the policy's fieldSelectorPolicies.")
			markOurs(cmd.Flags(), fieldSelectorFlag)
			before(cmd, func(cmd *cobra.Command, _ []string) error { return annotateWithSelectors(cmd, *selectors) })
		}
	}
	for _, cmd := range createCommands(root, "backup") {
		cmd.Long = "Create a backup. With --resource-policies-configmap, NAME defaults to the ConfigMap's name and the time."
		around(cmd, nameAfterPolicy)
	}
}

// annotateWithSelectors checks the selectors, with any that --annotations
// already holds, and leaves them all there for Velero's command to send.
func annotateWithSelectors(cmd *cobra.Command, selectors []string) error {
	if len(selectors) > 0 && cmd.Flags().Changed("from-schedule") {
		return errors.New("--field-selector cannot be used with --from-schedule, which takes all filters from the schedule")
	}
	annotations := cmd.Flags().Lookup("annotations").Value.(*veleroflag.Map).Data()
	all, err := fieldrule.DecodeAnnotation(annotations)
	if all = append(all, selectors...); err != nil || len(all) == 0 {
		return err
	}
	entries, problems := fieldrule.ParseFlags(all)
	if err := errors.Join(append(problems, fieldrule.Check(entries)...)...); err != nil {
		return err
	}
	annotations[fieldrule.Annotation] = fieldrule.EncodeAnnotation(all)
	return nil
}

func nameAfterPolicy(cmd *cobra.Command, args []string, create step) error {
	policyName := cmd.Flags().Lookup("resource-policies-configmap").Value.String()
	if len(args) == 0 && policyName != "" && !cmd.Flags().Changed("from-schedule") {
		args = []string{backupNameFor(policyName, time.Now())}
	}
	return create(cmd, args)
}

// backupNameFor has the form of a scheduled backup's name, and is short enough
// to stand whole in the labels that refer to a backup.
func backupNameFor(policyName string, now time.Time) string {
	suffix := now.UTC().Format("-20060102150405")
	prefix := policyName[:min(len(policyName), validation.LabelValueMaxLength-len(suffix))]
	return strings.TrimRight(prefix, ".-") + suffix
}
