package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/vmware-tanzu/velero/pkg/client"
)

// find returns the command at path. It panics when Velero has no such command,
// so a release that moves one fails every test rather than losing our flags.
func find(root *cobra.Command, path ...string) *cobra.Command {
	cmd, rest, err := root.Find(path)
	if err != nil || len(rest) > 0 {
		panic(fmt.Sprintf("velero has no command %q", path))
	}
	return cmd
}

// createCommands returns the two commands that Velero has for creating one
// thing, such as `restore create` and `create restore`.
func createCommands(root *cobra.Command, noun string) []*cobra.Command {
	return []*cobra.Command{find(root, noun, "create"), find(root, "create", noun)}
}

// step is a part of what a command does.
type step = func(cmd *cobra.Command, args []string) error

// around replaces what cmd does with wrapper, which may call the original.
// An error from it ends the program with its message and without the usage text.
func around(cmd *cobra.Command, wrapper func(cmd *cobra.Command, args []string, original step) error) {
	run, runE := cmd.Run, cmd.RunE
	original := func(cmd *cobra.Command, args []string) error {
		if runE != nil {
			return runE(cmd, args)
		}
		run(cmd, args)
		return nil
	}
	cmd.Run = nil
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// main prints the error, in the same form as Velero's commands do.
		cmd.SilenceUsage, cmd.SilenceErrors = true, true
		return wrapper(cmd, args, original)
	}
}

// before runs first ahead of what cmd does, and ahead of earlier additions.
func before(cmd *cobra.Command, first step) {
	around(cmd, func(cmd *cobra.Command, args []string, original step) error {
		if err := first(cmd, args); err != nil {
			return err
		}
		return original(cmd, args)
	})
}

// runs makes do the whole of a new command, and reports its error as around does.
func runs(cmd *cobra.Command, do step) *cobra.Command {
	around(cmd, func(cmd *cobra.Command, args []string, _ step) error { return do(cmd, args) })
	return cmd
}

// factoryFor returns a client factory that obeys the global flags which cmd was
// given. Velero keeps its own factory to itself.
func factoryFor(cmd *cobra.Command) client.Factory {
	// Velero has already warned of a config file that cannot be read, and goes on without it.
	config, _ := client.LoadConfig()
	factory := client.NewFactory(cmd.Root().Name(), config)
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	factory.BindFlags(flags)
	flags.VisitAll(func(flag *pflag.Flag) {
		// These are all strings, so Set cannot fail.
		_ = flag.Value.Set(cmd.Root().PersistentFlags().Lookup(flag.Name).Value.String())
	})
	return factory
}

// oursAnnotation marks a flag that a stock server would ignore.
const oursAnnotation = "velero-policies/needs-patched-server"

func markOurs(flags *pflag.FlagSet, name string) {
	if err := flags.SetAnnotation(name, oursAnnotation, []string{"true"}); err != nil {
		panic(err)
	}
}
