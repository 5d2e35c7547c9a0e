//go:build integration

package checkpoints_test

import (
	"context"
	"fmt"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/velero-policies/velero-policies/internal/checkpointmanifest"
	"github.com/velero-policies/velero-policies/test/harness"
)

var _ = Describe("A resource that must not be obeyed", func() {
	DescribeTable("is refused by the schema, and by the reader of files too",
		func(ctx context.Context, fields, message string) {
			p := policyNamed("refused")
			Expect(p.apply(ctx, fields)).To(MatchError(ContainSubstring(message)))
			Expect(checkpointmanifest.Read([]byte(p.manifest(fields)))).Error().To(HaveOccurred())
		},
		Entry("a size with no unit", "globalPolicy: {maxCheckpointSize: 6}", "write 6Mi"),
		Entry("the same in quotes", `podPolicies: [{namespace: a, pod: b, maxTotalSize: "6"}]`, "spec.podPolicies[0].maxTotalSize"),
		Entry("a size in thousandths", "globalPolicy: {maxTotalSizePerNode: 500m}", `Invalid value: "500m"`),
		Entry("a negative size", "globalPolicy: {maxTotalSizePerPod: -1Gi}", `Invalid value: "-1Gi"`),
		Entry("a negative count", "globalPolicy: {maxCheckpointsPerPod: -1}", "greater than or equal to 0"),
		Entry("an age with no unit", "globalPolicy: {maxAge: 30}", "such as 12h or 7d"),
		Entry("a missing name", "containerPolicies: [{namespace: a, pod: b}]", "container"),
		Entry("a pattern for a name", `namespacePolicies: [{namespace: "prod-*"}]`, `Invalid value: "prod-*"`),
		Entry("two policies for one target", "namespacePolicies: [{namespace: a}, {namespace: a}]", "duplicate entries"),
		Entry("a relative folder", "checkpointDirectory: checkpoints", "spec.checkpointDirectory"),
	)

	It("is none of the samples, as they are written", func(ctx context.Context) {
		for _, name := range []string{"counts", "disk-budget", "evidence", "rollouts"} {
			text, err := os.ReadFile(sample(name))
			Expect(err).NotTo(HaveOccurred())
			Expect(cluster.Apply(ctx, harness.Namespace, string(text))).To(Succeed())
		}
	})

	It("gets Accepted=False with the cause, and deletes nothing", func(ctx context.Context) {
		all := series(3, "shop", "web", "app")
		tenants, invalid, outside, linked := folderFor("tenants"), folderFor("invalid"), folder(root+"-outside"), folderFor("linked")
		for _, dir := range []folder{tenants, invalid, outside} {
			dir.write(all...)
		}

		Expect(cluster.CreateNamespace(ctx, "tenant")).To(Succeed())
		tenant := policy{Namespace: "tenant", Name: "mine"}
		Expect(tenant.apply(ctx, fmt.Sprintf("checkpointDirectory: %q, %s", tenants, keepOne))).To(Succeed())
		DeferCleanup(tenant.delete)
		Eventually(ctx, tenant.accepted).Should(MatchRegexp(`^False WrongNamespace: .*move this one to the namespace "velero"`))

		p := invalid.govern(ctx, "deleteIncompleteAfter: 30m1h, "+keepOne)
		Eventually(ctx, p.accepted).Should(MatchRegexp(`^False Invalid: spec.deleteIncompleteAfter: .*largest first`))

		p = outside.govern(ctx, keepOne)
		Eventually(ctx, p.accepted).Should(MatchRegexp(`^False OutsideCheckpointDir: .*does not lie within`))
		Expect(p.apply(ctx, fmt.Sprintf(`checkpointDirectory: "%s/../checkpoints-outside", %s`, root, keepOne))).To(Succeed())
		Eventually(ctx, p.accepted).Should(HavePrefix("False OutsideCheckpointDir"))

		Expect(os.Symlink(string(outside), string(linked))).To(Succeed())
		Eventually(ctx, linked.govern(ctx, keepOne).ready).Should(MatchRegexp(`^False ScanFailed: .*is a symbolic link`))

		Consistently(func(g Gomega) {
			for _, dir := range []folder{tenants, invalid, outside} {
				g.Expect(dir.files()).To(hold(all...))
			}
		}, settle).Should(Succeed())
	})

	It("is the younger of two for one folder, until the older is deleted", func(ctx context.Context) {
		dir, all := folderFor("shared"), series(3, "shop", "web", "app")
		dir.write(all...)
		older := dir.govern(ctx, "applyPoliciesImmediately: true")
		Eventually(ctx, older.accepted).Should(HavePrefix("True"))
		younger := policyNamed("a-younger")
		Expect(younger.apply(ctx, fmt.Sprintf(`checkpointDirectory: "%s/", %s`, dir, keepOne))).To(Succeed())
		Eventually(ctx, younger.accepted).Should(MatchRegexp(`^False Conflict: .*"shared"`))

		By("staying refused while the older one is invalid")
		dir.govern(ctx, "deleteIncompleteAfter: 30m1h")
		Eventually(ctx, older.accepted).Should(HavePrefix("False Invalid"))
		Consistently(dir.files, settle).Should(hold(all...))

		older.delete(ctx)
		Eventually(ctx, younger.accepted).Should(HavePrefix("True"))
		Eventually(dir.files).Should(hold(all[2]))
	})
})
