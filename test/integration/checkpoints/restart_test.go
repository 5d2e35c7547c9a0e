//go:build integration

package checkpoints_test

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/fsnotify/fsnotify"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/velero-policies/velero-policies/test/archives"
)

var _ = Describe("A server that starts again", func() {
	It("deletes nothing for that alone, and counts an archive that arrived while it was down", func(ctx context.Context) {
		quiet, busy, all := folderFor("quiet"), folderFor("busy"), series(3, "shop", "web", "app")
		for _, dir := range []folder{quiet, busy} {
			dir.write(all...)
			Eventually(ctx, dir.govern(ctx, "globalPolicy: {maxCheckpointsPerContainer: 1}").accepted).Should(HavePrefix("True"))
		}
		before, err := policyNamed("quiet").get(ctx)
		Expect(err).NotTo(HaveOccurred())

		By("staying off under --disable-controllers")
		startServer(ctx, "--disable-controllers", "checkpoint-retention")
		busy.write(next(all[2]))
		Consistently(busy.files, settle).Should(HaveLen(4))

		startServer(ctx)
		Eventually(busy.files).Should(hold(next(all[2])))
		Eventually(serverLog).Should(MatchRegexp("takes effect when the next archive arrives.*quiet"))
		Expect(quiet.files()).To(hold(all...))
		Expect(policyNamed("quiet").get(ctx)).To(Equal(before))
	})

	It("ends a sweep that was killed in the same files as an unbroken one", func(ctx context.Context) {
		const limits = `globalPolicy: {maxCheckpointSize: 8Mi, maxCheckpointsPerContainer: 20, maxTotalSizePerPod: 30Mi, maxCheckpointsPerNamespace: 100}`
		var all []archives.Archive
		for i := range 60 {
			all = append(all, series(50, fmt.Sprint("team-", i%3), fmt.Sprint("pod-", i/6), fmt.Sprint("app-", i%2))...)
		}
		for i := range all {
			all[i].Size = int64(1+i%5) << 19
		}
		// The hardest case: the archive that sets the policy off is itself the first to be condemned.
		arrival := next(all[49])
		arrival.Size = 9 << 20
		unbroken, broken := folderFor("unbroken"), folderFor("broken")
		unbroken.write(all...)
		Expect(os.Mkdir(string(broken), 0o700)).To(Succeed())
		for _, name := range archives.Names(all...) {
			Expect(os.Link(unbroken.path(name), broken.path(name))).To(Succeed())
		}

		p := unbroken.govern(ctx, limits)
		Eventually(ctx, p.accepted).Should(HavePrefix("True"))
		unbroken.write(arrival)
		Eventually(ctx, p.events).Should(HaveLen(1))
		want, err := unbroken.files()
		Expect(err).NotTo(HaveOccurred())
		Expect(want).NotTo(ContainElement(arrival.Name()))

		Eventually(ctx, broken.govern(ctx, limits).accepted).Should(HavePrefix("True"))
		watcher, err := fsnotify.NewWatcher()
		Expect(err).NotTo(HaveOccurred())
		defer watcher.Close()
		Expect(watcher.Add(string(broken))).To(Succeed())
		broken.write(arrival)
		for removed := 0; removed < 10; {
			select {
			case event := <-watcher.Events:
				if event.Has(fsnotify.Remove) {
					removed++
				}
			case <-ctx.Done():
				Fail("the sweep did not start")
			}
		}
		cluster.Server.Kill()
		left, err := broken.files()
		Expect(err).NotTo(HaveOccurred())
		AddReportEntry("archives", fmt.Sprintf("%d at first, %d at the kill, %d at the end", len(all)+1, len(left), len(want)))

		startServer(ctx)
		Expect(len(left)).To(BeNumerically(">", len(want)), "the kill came after the sweep")
		Eventually(func() (bool, error) {
			files, err := broken.files()
			return slices.Equal(files, want), err
		}).Should(BeTrue())
	}, NodeTimeout(patience))
})
