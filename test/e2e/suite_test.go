//go:build e2e

// Package e2e_test runs the image on real nodes. Tilt starts it, once the image
// is on the nodes and the S3 server is up: see docs/install-development.md.
package e2e_test

import (
	"context"
	"os"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/test/harness"
)

var (
	// kubeContext is never the current one by default, since that may be anybody's cluster.
	kubeContext = os.Getenv("E2E_CONTEXT")
	kube        client.Client
	// velero is the installation that the specs share. Tilt's own is left to the developer.
	velero *installation
)

func TestE2E(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(3 * time.Minute)
	SetDefaultEventuallyPollingInterval(500 * time.Millisecond)
	RunSpecs(t, "End to end")
}

var _ = BeforeSuite(func(ctx context.Context) {
	Expect(kubeContext).NotTo(BeEmpty(), "Tilt names the cluster in E2E_CONTEXT: run `make e2e`")
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{CurrentContext: kubeContext}).ClientConfig()
	Expect(err).NotTo(HaveOccurred())
	config.QPS = -1
	kube, err = harness.NewClient(config)
	Expect(err).NotTo(HaveOccurred())

	node = startNodeShell(ctx)
	velero = newInstallation(harness.Ours())
	velero.install(ctx, "--image", ourImage(ctx), "--use-node-agent", "--use-checkpoint-retention", "--wait")
})
