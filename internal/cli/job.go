package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kbclient "sigs.k8s.io/controller-runtime/pkg/client"
)

// addJobPolicies adds `velero job`, and the Job flags of `velero restore create`.
func addJobPolicies(root *cobra.Command) {
	job := &cobra.Command{
		Use:     "job",
		Aliases: []string{"jobs"},
		Short:   "Work with the Jobs of a restore",
		Long:    "Preview what a restore does with Kubernetes Jobs, list the Jobs that it paused, and resume them.",
	}
	job.AddCommand(newJobPlanCommand(), newJobGetCommand(), newJobResumeCommand())
	root.AddCommand(job)

	for _, cmd := range createCommands(root, "restore") {
		addJobPolicyFlags(cmd)
		markOurs(cmd.Flags(), jobPolicyFlag)
		around(cmd, reportPausedJobs)
	}
}

// completionTimeout keeps a shell from hanging on a cluster that does not answer.
const completionTimeout = 3 * time.Second

type completer = func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective)

// completeFromCluster offers what list finds, and nothing if it fails.
func completeFromCluster(list func(ctx context.Context, c kbclient.Client, namespace string) ([]string, error)) completer {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		factory := factoryFor(cmd)
		c, err := factory.KubebuilderClient()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		names, _ := list(ctx, c, factory.Namespace())
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeNames offers the objects of one kind in Velero's namespace.
func completeNames(groupVersion schema.GroupVersion, kind string) completer {
	return completeFromCluster(func(ctx context.Context, c kbclient.Client, namespace string) (names []string, err error) {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(groupVersion.WithKind(kind + "List"))
		err = c.List(ctx, list, kbclient.InNamespace(namespace))
		for i := range list.Items {
			names = append(names, list.Items[i].Name)
		}
		return names, err
	})
}

func completeWords[T ~string](words []T) completer {
	choices := make([]string, len(words))
	for i, word := range words {
		choices[i] = string(word)
	}
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

func completeFlag(cmd *cobra.Command, name string, complete completer) {
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err)
	}
}

func countJobs(n int) string {
	if n == 1 {
		return "1 Job"
	}
	return fmt.Sprintf("%d Jobs", n)
}
