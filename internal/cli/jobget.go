package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	kbclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/internal/jobresume"
)

func newJobGetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "get",
		Short: "List the Jobs that a restore paused",
		Long: `List the Jobs that a restore paused, in all namespaces.

PHASE is how far the Job had come when it was backed up, and PARALLELISM is
what a resume puts back. A Job whose STATE is unfinished still lacks its status,
progress or volume data: restore the same backup again to finish it.`,
		Example: `  # List every paused Job.
  velero job get

  # List those of one restore, for a script.
  velero job get --restore nightly-1 -o json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	restore := addRestoreFlag(cmd)
	format := addJobOutputFlag(cmd)

	return runs(cmd, func(cmd *cobra.Command, _ []string) error {
		rows, err := listPausedJobs(cmd, *restore)
		if err != nil {
			return err
		}
		header := []string{"NAMESPACE", "NAME", "PHASE", "PARALLELISM", "STATE", "RESTORE", "REASON"}
		return printJobRows(cmd, format, rows, "No Jobs are paused.", header, func(row jobresume.Row) []string {
			parallelism, state := "", string(row.State)
			if row.OriginalParallelism != nil {
				parallelism = fmt.Sprint(*row.OriginalParallelism)
			}
			if len(row.Steps) > 0 {
				state += " (" + strings.Trim(fmt.Sprint(row.Steps), "[]") + ")"
			}
			return []string{row.Namespace, row.Name, string(row.Phase), parallelism, state, row.Restore, row.Reason}
		})
	})
}

func addRestoreFlag(cmd *cobra.Command) *string {
	restore := cmd.Flags().String("restore", "", "Only the Jobs that this restore paused.")
	completeFlag(cmd, "restore", completeNames(velerov1api.SchemeGroupVersion, "Restore"))
	return restore
}

func listPausedJobs(cmd *cobra.Command, restore string) ([]jobresume.Row, error) {
	factory := factoryFor(cmd)
	c, err := factory.KubebuilderClient()
	if err != nil {
		return nil, err
	}
	return jobresume.List(cmd.Context(), c, kbclient.ObjectKey{Namespace: factory.Namespace(), Name: restore})
}
