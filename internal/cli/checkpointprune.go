package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/velero-policies/velero-policies/internal/checkpointmanifest"
	"github.com/velero-policies/velero-policies/internal/checkpointowners"
	"github.com/velero-policies/velero-policies/internal/checkpointprune"
)

func addCheckpointCommands(root *cobra.Command) {
	checkpoint := &cobra.Command{Use: "checkpoint", Short: "Work with container checkpoint archives"}
	checkpoint.AddCommand(newPruneCommand())
	root.AddCommand(checkpoint)
}

type pruneFlags struct {
	dir, file, output string
	dryRun, live      bool
}

func newPruneCommand() *cobra.Command {
	var flags pruneFlags
	cmd := &cobra.Command{
		Use:   "prune --dir DIR -f POLICY.yaml",
		Short: "Apply a retention policy to a folder of checkpoint archives, once",
		Long: `Apply a CheckpointRestoreOperator to a folder of checkpoint archives, and list each file with its verdict and reason.

The policy applies at once, whatever its applyPoliciesImmediately says.
No cluster is needed. Without --live, every Pod and namespace is taken to exist.`,
		Example: `  # See what a policy would delete on this node.
  velero checkpoint prune --dir /var/lib/kubelet/checkpoints -f retention.yaml --dry-run`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&flags.dir, "dir", "", "The folder of checkpoint archives.")
	cmd.Flags().StringVarP(&flags.file, "filename", "f", "", "The CheckpointRestoreOperator manifest, or - for standard input.")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "Delete nothing. The policy's own dryRun has the same effect.")
	cmd.Flags().BoolVar(&flags.live, "live", false, "Ask the current cluster which Pods and namespaces are gone. It must be the cluster that wrote the archives.")
	cmd.Flags().StringVarP(&flags.output, "output", "o", "table", "The output format: table or json.")
	return runs(cmd, func(cmd *cobra.Command, _ []string) error { return flags.prune(cmd) })
}

func (f *pruneFlags) prune(cmd *cobra.Command) error {
	if f.dir == "" || f.file == "" {
		return errors.New("name the folder with --dir and the policy with -f")
	}
	if f.output != "table" && f.output != "json" {
		return fmt.Errorf("--output must be table or json, not %q", f.output)
	}
	resource, err := f.readPolicy(cmd.InOrStdin())
	if err != nil {
		return fmt.Errorf("nothing was deleted, because the policy %q cannot be used:\n%w", f.file, err)
	}
	options := checkpointprune.Options{Dir: f.dir, Resource: resource, DryRun: f.dryRun}
	if f.live {
		config, err := factoryFor(cmd).ClientConfig()
		if err != nil {
			return fmt.Errorf("--live needs a cluster: %w", err)
		}
		if options.Cluster, err = checkpointowners.NewCluster(config); err != nil {
			return err
		}
	}

	report, err := checkpointprune.Run(cmd.Context(), options)
	if err != nil {
		return err
	}
	if f.output == "json" {
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		err = encoder.Encode(report)
	} else {
		err = report.WriteTable(cmd.OutOrStdout())
	}
	if failed, _ := report.Total(checkpointprune.Failed); failed > 0 {
		return errors.Join(fmt.Errorf("%d of the archives could not be deleted", failed), err)
	}
	return err
}

func (f *pruneFlags) readPolicy(input io.Reader) (*checkpointmanifest.Resource, error) {
	data, err := readYAMLFile(input, f.file)
	if err != nil {
		return nil, err
	}
	return checkpointmanifest.Read(data)
}
