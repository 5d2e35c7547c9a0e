//go:build e2e

package e2e_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/velero-policies/velero-policies/test/e2e/publicimages"
	"github.com/velero-policies/velero-policies/test/harness"
)

var _ = Describe("An existing Velero", func() {
	It("switches to our image and back, and each restores the other's backup", func(ctx context.Context) {
		app := newLedger(ctx)
		stock := newInstallation(harness.Stock())
		ours := &installation{namespace: stock.namespace, cli: harness.Ours()}

		By("taking a backup with stock")
		stock.install(ctx, "--image", publicimages.StockVelero, "--use-node-agent")
		Expect(ours.run(ctx, "version")).To(MatchRegexp(`Server:\s+Version: v[\d.]+\n`))
		byStock := stock.backup(ctx, app.namespace)

		By("switching to ours")
		ours.install(ctx, "--image", ourImage(ctx), "--use-checkpoint-retention", "--apply")
		Expect(ours.run(ctx, "version")).To(MatchRegexp(`Server:\s+Version: v[\d.]+-policies\n`))
		app.expectRestored(ctx, ours, byStock)
		byOurs := ours.backup(ctx, app.namespace)

		By("going back")
		Expect(ours.install(ctx, "--image", publicimages.StockVelero, "--use-node-agent", "--apply")).To(ContainSubstring("stops pruning"))
		Expect(ours.run(ctx, "version")).To(MatchRegexp(`Server:\s+Version: v[\d.]+\n`))
		app.expectRestored(ctx, stock, byOurs)
	})
})
