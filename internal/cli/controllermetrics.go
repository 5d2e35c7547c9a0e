package cli

import (
	"github.com/spf13/cobra"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// addControllerMetricsFlag lets the servers start where port 8080 is taken.
// Velero leaves controller-runtime's listener at its default, so the flag moves the default.
func addControllerMetricsFlag(root *cobra.Command) {
	for _, server := range []*cobra.Command{find(root, "server"), find(root, "node-agent", "server")} {
		server.Flags().StringVar(&metricsserver.DefaultBindAddress, "controller-metrics-address", metricsserver.DefaultBindAddress,
			`The address to expose the controller framework's own metrics. Set to "0" to listen on none.`)
	}
}
