package cli

import (
	"github.com/spf13/cobra"

	"github.com/velero-policies/velero-policies/pkg/install"
)

// extendInstall adds the flags. What they add to an installation, a patch takes from install.Amend.
func extendInstall(root *cobra.Command) {
	command := find(root, "install")
	install.BindFlags(command)
	before(command, func(cmd *cobra.Command, _ []string) error { return install.Complete(cmd) })
}
