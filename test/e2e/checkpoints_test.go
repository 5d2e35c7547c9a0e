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
)

// putOnNode writes archives where the kubelet does, as root and for root alone.
func putOnNode(ctx context.Context, series ...archives.Archive) {
	GinkgoHelper()
	local := GinkgoT().TempDir()
	Expect(archives.Write(local, series...)).To(Succeed())
	for _, name := range archives.Names(series...) {
		file, err := os.Open(filepath.Join(local, name))
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(file.Close)
		node.write(ctx, path.Join(checkpointDir, name), file)
	}
}

var _ = Describe("The node agent", func() {
	It("prunes the kubelet's checkpoint folder, and says so in an Event and in its metrics", func(ctx context.Context) {
		// The policy covers this namespace alone, so archives that the node already has are safe.
		namespace := unique("training")
		ours := path.Join(checkpointDir, "*_"+namespace+"-*")
		DeferCleanup(func(ctx context.Context) { node.run(ctx, "rm -f "+ours) })
		left := func() []string { return strings.Fields(node.run(ctx, `for f in `+ours+`; do basename "$f"; done`)) }

		series := archives.Archive{Namespace: namespace, Pod: "trainer", Container: "app", Time: time.Now().UTC(), Size: 1 << 20}.Series(6, time.Minute)
		putOnNode(ctx, series[:5]...)
		apply(ctx, velero.namespace, `
apiVersion: criu.org/v1
kind: CheckpointRestoreOperator
metadata: {name: retention}
spec:
  applyPoliciesImmediately: true
  namespacePolicies: [{namespace: %s, maxCheckpoints: 2}]
`, namespace)
		Eventually(left).Should(Equal(archives.Names(series[3:5]...)))
		Eventually(kubectl).WithArguments(ctx, "events", "--namespace", velero.namespace, "--for", "checkpointrestoreoperator/retention").
			Should(MatchRegexp(`Normal\s+Deleted\s.*%s.*\b3 archives`, node.name))

		By("noticing a new archive")
		putOnNode(ctx, series[5])
		Eventually(left).Should(Equal(archives.Names(series[4:]...)))

		agents := podsIn(ctx, velero.namespace, client.MatchingLabels{"name": "node-agent"}, client.MatchingFields{"spec.nodeName": node.name})
		Expect(agents).To(HaveLen(1))
		labels := fmt.Sprintf(`{directory=%q,rule="maxCheckpoints"}`, checkpointDir)
		Eventually(kubectl).WithArguments(ctx, "get", "--raw", fmt.Sprintf("/api/v1/namespaces/%s/pods/%s:8085/proxy/metrics", velero.namespace, agents[0].Name)).
			Should(And(
				ContainSubstring("velero_checkpoint_deleted_archives_total%s 4\n", labels),
				ContainSubstring("velero_checkpoint_deleted_bytes_total%s %g\n", labels, float64(4<<20)),
			))
	})
})
