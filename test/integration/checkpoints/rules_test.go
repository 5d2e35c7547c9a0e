//go:build integration

package checkpoints_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	criuv1 "github.com/velero-policies/velero-policies/pkg/apis/criu/v1"
	"github.com/velero-policies/velero-policies/test/archives"
	"github.com/velero-policies/velero-policies/test/harness"
)

func sample(name string) string {
	return filepath.Join(harness.Root(), "config", "samples", name+".yaml")
}

// applySample points one of config/samples at a folder, and changes nothing else in it.
func (f folder) applySample(ctx context.Context, name string) {
	GinkgoHelper()
	data, err := os.ReadFile(sample(name))
	Expect(err).NotTo(HaveOccurred())
	text := strings.Replace(string(data), "  checkpointDirectory: "+criuv1.DefaultCheckpointDirectory+"\n", "", 1)
	Expect(cluster.Apply(ctx, harness.Namespace, strings.Replace(text, "spec:\n", fmt.Sprintf("spec:\n  checkpointDirectory: %q\n", f), 1))).To(Succeed())
}

var _ = Describe("The running server", func() {
	It("puts each archive under its most specific policy, and reports the sweep", func(ctx context.Context) {
		dir := folderFor("hierarchy")
		app, proxy, logs := series(5, "prod", "web", "app"), series(2, "prod", "web", "proxy"), series(5, "prod", "web", "logs")
		db, other := series(5, "prod", "db", "app"), series(5, "prod-eu", "web", "app")
		for i := range proxy {
			proxy[i].Time, proxy[i].Runtime = proxy[i].Time.Add(time.Second), archives.CRIO
		}
		all := slices.Concat(app, proxy, logs, db, other)
		for i := range all {
			all[i].Size = 1 << 20
		}
		dir.write(all...)
		Expect(os.WriteFile(dir.path("notes.txt"), []byte("hello"), 0o600)).To(Succeed())

		p := dir.govern(ctx, `applyPoliciesImmediately: true,
			globalPolicy: {maxCheckpointsPerContainer: 1},
			namespacePolicies: [{namespace: prod, maxCheckpoints: 2}],
			podPolicies: [{namespace: prod, pod: web, maxCheckpoints: 3}],
			containerPolicies: [{namespace: prod, pod: web, container: app, maxCheckpoints: 4}]`)

		left := archives.Names(slices.Concat(app[1:], proxy, logs[4:], db[3:], other[4:])...)
		Eventually(dir.files).Should(ConsistOf(append(left, "notes.txt")))
		Eventually(ctx, p.events).Should(ConsistOf(MatchRegexp(`^Deleted: Node \S+: deleted 12 archives, 12582912 bytes \(12 MiB\)$`)))
		Expect(p.ready(ctx)).To(HavePrefix("True"))
		Expect(serverLog()).To(MatchRegexp(`Deleted a checkpoint archive.*file="%s".*policy="namespacePolicies\[0\]".*rule=maxCheckpoints\b`, strings.ReplaceAll(db[0].Name(), "+", `\+`)))
		Eventually(ctx, metricsAt(cluster.Server.MetricsAddress)).Should(And(
			ContainSubstring(`velero_checkpoint_archives{directory=%q,state="kept"} 10`, dir),
			ContainSubstring(`velero_checkpoint_bytes{directory=%q,state="kept"} 1.048576e+07`, dir),
			ContainSubstring(`velero_checkpoint_archives{directory=%q,state="ignored"} 1`, dir),
			ContainSubstring(`velero_checkpoint_bytes{directory=%q,state="ignored"} 5`, dir),
			ContainSubstring(`velero_checkpoint_deleted_archives_total{directory=%q,rule="maxCheckpoints"} 8`, dir),
			ContainSubstring(`velero_checkpoint_deleted_bytes_total{directory=%q,rule="maxCheckpointsPerContainer"} 4.194304e+06`, dir),
		))

		By("noticing an arrival long before the timed rescan, and reporting the stray file no second time")
		dir.write(next(other[4]))
		Eventually(dir.files, 30*time.Second).ShouldNot(ContainElement(other[4].Name()))
		Eventually(ctx, p.events).Should(HaveLen(2))
		Expect(strings.Count(serverLog(), "file=notes.txt")).To(Equal(1))
	})

	It("waits for the next archive under the CRIU operator's sample, and again after each change", func(ctx context.Context) {
		dir, p, all := folderFor("counts"), policyNamed("checkpointrestoreoperator-sample"), series(12, "shop", "web", "app")
		dir.write(all...)
		dir.applySample(ctx, "counts")
		Eventually(ctx, p.accepted).Should(HavePrefix("True"))
		Expect(os.WriteFile(dir.path("stray"), nil, 0o600)).To(Succeed())
		Consistently(dir.files, settle).Should(HaveLen(13))
		Expect(os.Remove(dir.path("stray"))).To(Succeed())

		all = append(all, next(all[11]))
		dir.write(all[12])
		Eventually(dir.files).Should(hold(all[3:]...))

		Expect(p.apply(ctx, fmt.Sprintf("checkpointDirectory: %q, globalPolicy: {maxCheckpointsPerContainer: 2}", dir))).To(Succeed())
		Eventually(ctx, p.accepted).Should(HavePrefix("True"))
		Consistently(dir.files, settle).Should(hold(all[3:]...))

		By("counting an empty file, which is all that a full disk can take")
		empty := next(all[12])
		Expect(os.WriteFile(dir.path(empty.Name()), nil, 0o600)).To(Succeed())
		Eventually(dir.files).Should(hold(all[11], all[12], empty))
	})

	It("deletes the archives of a deleted Pod, except in quarantine", func(ctx context.Context) {
		createLivePod(ctx, "shop")
		Expect(cluster.CreateNamespace(ctx, "quarantine")).To(Succeed())
		live, evidence := series(3, "shop", "live", "app"), series(3, "quarantine", "deleted", "app")
		all := slices.Concat(live, series(3, "shop", "deleted", "app"), evidence)
		dir, offline := folderFor("evidence"), folder(GinkgoT().TempDir())
		dir.write(all...)
		dir.applySample(ctx, "evidence")
		Eventually(dir.files).Should(hold(append(evidence, live[2])...))

		By("doing the same as prune --live")
		offline.write(all...)
		Expect(cluster.Velero(ctx, "checkpoint", "prune", "--dir", string(offline), "-f", sample("evidence"))).To(ContainSubstring("orphans stay"))
		Expect(offline.files()).To(HaveLen(5))
		Expect(cluster.Velero(ctx, "checkpoint", "prune", "--dir", string(offline), "-f", sample("evidence"), "--live")).To(ContainSubstring("Pod shop/deleted is gone"))
		Expect(offline.files()).To(hold(append(evidence, live[2])...))
	})

	It("takes an orphan under a namespace policy to be one whose namespace is gone, and ages out a gone Pod's last archive", func(ctx context.Context) {
		createLivePod(ctx, "shop")
		createLivePod(ctx, "aging")
		dir, stays, aging := folderFor("orphans"), series(2, "shop", "deleted", "app"), series(2, "aging", "live", "app")
		dir.write(slices.Concat(stays, series(2, "closed", "web", "app"), aging, series(2, "aging", "deleted", "app"))...)
		dir.govern(ctx, `applyPoliciesImmediately: true, globalPolicy: {maxAge: 30m},
			namespacePolicies: [{namespace: shop, retainOrphan: false}, {namespace: closed, retainOrphan: false}]`)
		Eventually(dir.files).Should(hold(append(stays, aging[1])...))
	})

	It("only reports under dryRun", func(ctx context.Context) {
		dir, all := folderFor("trial"), series(3, "shop", "web", "app")
		dir.write(all...)
		p := dir.govern(ctx, "dryRun: true, "+keepOne)
		Eventually(ctx, p.events).Should(ConsistOf(MatchRegexp("^DryRun: .* would delete 2 archives")))
		Expect(serverLog()).To(ContainSubstring("Dry run: would delete a checkpoint archive"))
		Expect(os.Chmod(dir.path(all[0].Name()), 0o400)).To(Succeed())
		Consistently(dir.files, settle).Should(hold(all...))
		Expect(p.events(ctx)).To(HaveLen(1))

		dir.govern(ctx, keepOne)
		Eventually(dir.files).Should(hold(all[2]))
	})

	It("says when a pin keeps a group over its limit, and stops when the resource is deleted", func(ctx context.Context) {
		dir, all := folderFor("pinned"), series(3, "shop", "web", "app")
		pin := all[0].Name() + ".keep"
		dir.write(all...)
		Expect(os.WriteFile(dir.path(pin), nil, 0o600)).To(Succeed())
		p := dir.govern(ctx, keepOne)
		Eventually(ctx, p.ready).Should(MatchRegexp(`^False OverLimit: .*container shop/web/app stays over globalPolicy.maxCheckpointsPerContainer of 1`))
		Expect(dir.files()).To(ConsistOf(all[0].Name(), pin, all[2].Name()))

		Expect(os.Remove(dir.path(pin))).To(Succeed())
		Eventually(ctx, p.ready).Should(HavePrefix("True"))
		Expect(dir.files()).To(hold(all[2]))

		p.delete(ctx)
		dir.write(all...)
		Consistently(dir.files, settle).Should(hold(all...))
	})
})
