//go:build integration

package checkpoints_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/sirupsen/logrus"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/velero-policies/velero-policies/pkg/checkpoint"
	"github.com/velero-policies/velero-policies/test/archives"
	"github.com/velero-policies/velero-policies/test/harness"
)

// statusWrites counts the status updates that the controllers try while action runs.
func statusWrites(action func()) int {
	GinkgoHelper()
	requests, err := cluster.Audit(action)
	Expect(err).NotTo(HaveOccurred())
	return len(slices.DeleteFunc(requests, func(r harness.Request) bool {
		return r.ObjectRef.APIGroup != "criu.org" || r.ObjectRef.Subresource != "status"
	}))
}

func problemOf(node, reason string) OmegaMatcher {
	return And(HaveField("Name", node), HaveField("Reason", reason))
}

var _ = Describe("Two node agents", Ordered, func() {
	var (
		a, b   folder
		agentA agent
		all    = series(3, "shop", "web", "app")
	)
	BeforeAll(func() {
		a, b = folder(GinkgoT().TempDir()), folder(GinkgoT().TempDir())
		agentA = startAgent("node-a", string(a))
		startAgent("node-b", string(b))
	})
	BeforeEach(func() {
		a.write(all...)
		b.write(all...)
	})

	It("share one resource, each on its own files, and write nothing while they are healthy", func(ctx context.Context) {
		p := policyNamed("fleet")
		Expect(p.apply(ctx, keepOne)).To(Succeed())
		Eventually(ctx, p.events).Should(ConsistOf(ContainSubstring("Node node-a: deleted 2 archives"), ContainSubstring("Node node-b: deleted 2 archives")))
		Eventually(ctx, metricsAt(agentA.metricsAddress)).Should(ContainSubstring(`velero_checkpoint_archives{directory=%q,state="kept"} 1`, a))
		Expect(statusWrites(func() {
			a.write(all...)
			b.write(all...)
			Eventually(a.files).Should(hold(all[2]))
			Eventually(b.files).Should(hold(all[2]))
			Consistently(ctx, p.ready, settle).Should(HavePrefix("True"))
		})).To(BeZero())
	})

	It("each report their own problem, and leave the other's alone", func(ctx context.Context) {
		pin := a.path(all[0].Name() + ".keep")
		Expect(os.WriteFile(pin, nil, 0o600)).To(Succeed())
		Expect(os.Chmod(string(b), 0o500)).To(Succeed())
		p := policyNamed("troubled")
		Expect(p.apply(ctx, keepOne)).To(Succeed())
		Eventually(ctx, p.nodes).Should(ConsistOf(problemOf("node-a", "OverLimit"), problemOf("node-b", "DeleteFailed")))
		before, err := p.get(ctx)
		Expect(err).NotTo(HaveOccurred())

		a.write(all[1])
		b.write(all[1])
		Eventually(a.files).ShouldNot(ContainElement(all[1].Name()))
		Consistently(ctx, p.get, settle).Should(Equal(before))

		Expect(os.Remove(pin)).To(Succeed())
		Eventually(ctx, p.nodes).Should(Equal(before.Status.Nodes[1:]))

		By("picking up once the folder can be written")
		Expect(os.Chmod(string(b), 0o700)).To(Succeed())
		Eventually(ctx, p.ready).Should(HavePrefix("True"))
		Expect(b.files()).To(hold(all[2]))
		Expect(p.get(ctx)).To(HaveField("Status.PolicyChangedAt", before.Status.PolicyChangedAt))
	})

	It("do not fight over a resource whose folder only one of them has", func(ctx context.Context) {
		p := policyNamed("lopsided")
		Expect(p.apply(ctx, "checkpointDirectory: "+string(a)+", "+keepOne)).To(Succeed())
		Eventually(a.files).Should(hold(all[2]))
		// The server is a third node.
		Eventually(ctx, p.nodes).Should(And(HaveLen(2), ContainElement(problemOf("node-b", "OutsideCheckpointDir"))))
		before, err := p.get(ctx)
		Expect(err).NotTo(HaveOccurred())
		Consistently(ctx, p.get, settle).Should(Equal(before))
		Expect(p.accepted(ctx)).To(HavePrefix("True"))
		Expect(b.files()).To(hold(all...))
	})
})

var _ = It("needs no more than the role in config/rbac", func(ctx context.Context) {
	for _, file := range []string{"role.yaml", "role_binding.yaml"} {
		text, err := os.ReadFile(filepath.Join(harness.Root(), "config", "rbac", file))
		Expect(err).NotTo(HaveOccurred())
		Expect(cluster.Apply(ctx, harness.Namespace, string(text))).To(Succeed())
	}
	config := rest.CopyConfig(cluster.Config)
	config.Impersonate.UserName = "system:serviceaccount:velero:velero"
	mgr, err := manager.New(config, manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	Expect(err).NotTo(HaveOccurred())
	log, dir := logrus.New(), folder(GinkgoT().TempDir())
	log.SetOutput(GinkgoWriter)
	Expect(checkpoint.Setup(mgr, string(dir), harness.Namespace, log)).To(Succeed())
	running, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(running) }()

	dir.write(slices.Concat(series(1, "shop", "deleted", "app"), series(1, "closed", "web", "app"))...)
	// Only this controller has the folder, so only it can write that the resource is accepted.
	p := policyNamed("least-privilege")
	Expect(p.apply(ctx, "checkpointDirectory: "+string(dir)+`, applyPoliciesImmediately: true,
		globalPolicy: {retainOrphan: false}, namespacePolicies: [{namespace: closed, retainOrphan: false}]`)).To(Succeed())
	Eventually(ctx, p.events).Should(ConsistOf(ContainSubstring("deleted 2 archives")))
	Expect(archives.List(string(dir))).To(BeEmpty())

	stop()
	Eventually(stopped).Should(Receive(Succeed()))
})

var _ = It("has prune exit with an error when it cannot delete", func(ctx context.Context) {
	dir := folder(GinkgoT().TempDir())
	dir.write(series(3, "shop", "web", "app")...)
	Expect(os.Chmod(string(dir), 0o500)).To(Succeed())
	DeferCleanup(os.Chmod, string(dir), os.FileMode(0o700))

	command := bound(harness.Ours(), "checkpoint", "prune", "--dir", string(dir), "-f", sample("rollouts"))
	out, err := cluster.Command(ctx, command[0], command[1:]...).CombinedOutput()
	Expect(err).To(MatchError("exit status 1"))
	Expect(string(out)).To(And(MatchRegexp("failed .*permission denied"), ContainSubstring("1 of the archives could not be deleted")))
})
