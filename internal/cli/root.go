// Package cli adds this project's flags and subcommands to Velero's command tree.
package cli

import (
	"github.com/spf13/cobra"
	"github.com/vmware-tanzu/velero/pkg/cmd/velero"
)

// NewCommand returns Velero's root command with our additions. Velero registers
// global flags as it builds the tree, so a process can call this only once.
func NewCommand(name string) *cobra.Command {
	root := velero.NewCommand(name)
	// The guards come first, so that they run last: after each feature has checked its own flags.
	guardAgainstOldCRD(root)
	guardAgainstStock(root)
	addControllerMetricsFlag(root)
	addFieldSelectors(root)
	addCheckpointCommands(root)
	extendInstall(root)
	addJobPolicies(root)
	addPolicyCommands(root)
	return root
}
