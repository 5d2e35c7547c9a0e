//go:build integration

// Package install_test covers `velero install`, `velero uninstall` and the guards against a stock server.
package install_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/velero-policies/velero-policies/test/harness"
)

var cluster *harness.Cluster

func TestInstall(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, "Installing")
}

// startCluster gives an ordered container a cluster of its own, since its specs change the CRDs.
func startCluster(options harness.Options) {
	BeforeAll(func(ctx context.Context) {
		var err error
		cluster, err = harness.Start(ctx, options)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(cluster.Stop)
	})
}

// velero runs a command that must succeed, and returns all that it prints.
func velero(ctx context.Context, args ...string) string {
	GinkgoHelper()
	output, err := cluster.Velero(ctx, args...)
	Expect(err).NotTo(HaveOccurred())
	return output
}

// refused runs a command that must fail, and returns all that it prints.
func refused(ctx context.Context, args ...string) string {
	GinkgoHelper()
	output, err := cluster.Velero(ctx, args...)
	Expect(err).To(HaveOccurred(), output)
	return output
}
