//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/test/archives"
	"github.com/velero-policies/velero-policies/test/harness"
)

// putOnNode writes archives where the kubelet does, as root and for root alone.
func putOnNode(ctx context.Context, series ...archives.Archive) {
	GinkgoHelper()
	local := GinkgoT().TempDir()
	Expect(archives.Write(local, series...)).To(Succeed())
	for _, name := range archives.Names(series...) {
		content, err := os.ReadFile(filepath.Join(local, name))
		Expect(err).NotTo(HaveOccurred())
		node.write(ctx, path.Join(checkpointDir, name), content)
		DeferCleanup(func(ctx context.Context) { node.run(ctx, "rm -f "+path.Join(checkpointDir, name)) })
	}
}

var _ = Describe("The node agent", func() {
	It("prunes the kubelet's checkpoint folder, and says so in an Event and in its metrics", func(ctx context.Context) {
		left := func() []string { return strings.Fields(node.run(ctx, "ls "+checkpointDir)) }
		Expect(left()).To(BeEmpty(), "the policy would cover archives that are not this spec's")
		series := archives.Archive{Namespace: "training", Pod: "trainer", Container: "app", Time: time.Now().UTC(), Size: 1 << 20}.Series(13, time.Minute)
		putOnNode(ctx, series[:12]...)

		By("waiting for the next archive, under a policy that keeps ten")
		sample := []string{"--namespace", velero.namespace, "--filename", filepath.Join(harness.Root(), "config", "samples", "counts.yaml")}
		kubectl(ctx, append([]string{"apply"}, sample...)...)
		DeferCleanup(func(ctx context.Context) { kubectl(ctx, append([]string{"delete"}, sample...)...) })
		kubectl(ctx, append([]string{"wait", "--for=condition=Ready", "--timeout=3m"}, sample...)...)
		Consistently(left, 3*time.Second, time.Second).Should(HaveLen(12))

		By("pruning when it comes")
		putOnNode(ctx, series[12])
		Eventually(left).Should(Equal(archives.Names(series[3:]...)))
		events := func() string {
			return kubectl(ctx, "get", "events", "--namespace", velero.namespace, "--field-selector=reason=Deleted", "--output=jsonpath={.items[*].message}")
		}
		Eventually(events).Should(MatchRegexp(`Node %s: deleted \d archives, \d+ bytes`, node.name))

		agents := podsIn(ctx, velero.namespace, client.MatchingLabels{"name": "node-agent"}, client.MatchingFields{"spec.nodeName": node.name})
		Expect(agents).To(HaveLen(1))
		labels := fmt.Sprintf(`{directory=%q,rule="maxCheckpointsPerContainer"}`, checkpointDir)
		Eventually(kubectl).WithArguments(ctx, "get", "--raw", fmt.Sprintf("/api/v1/namespaces/%s/pods/%s:8085/proxy/metrics", velero.namespace, agents[0].Name)).
			Should(And(
				ContainSubstring("velero_checkpoint_deleted_archives_total%s 3\n", labels),
				ContainSubstring("velero_checkpoint_deleted_bytes_total%s %g\n", labels, float64(3<<20)),
			))
	})
})
