//go:build integration

package fields_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1api "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// bind creates a volume and a claim of one name, and waits until they are bound.
func bind(ctx context.Context, namespace, name string) {
	GinkgoHelper()
	apply(ctx, namespace, volume(name, ""), claim(name, name))
	Eventually(func() (corev1api.PersistentVolumeClaimPhase, error) {
		var bound corev1api.PersistentVolumeClaim
		err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &bound)
		return bound.Status.Phase, err
	}).Should(Equal(corev1api.ClaimBound))
}

var _ = Describe("Volumes", func() {
	It("come with one unlabelled Pod", func(ctx context.Context) {
		ns := newNamespace(ctx, "notebooks")
		bind(ctx, ns, "notebook-home")
		createPod(ctx, ns, "notebook", "", corev1api.PodPending, "notebook-home")
		createPod(ctx, ns, "scratch", "", corev1api.PodPending)

		b := complete(ctx, "--include-namespaces", ns, "--field-selector", "pods:metadata.name=notebook")
		Expect(b.holds("pods")).To(Equal(in(ns, "notebook")))
		Expect(b.holds("persistentvolumeclaims")).To(Equal(in(ns, "notebook-home")))
		Expect(b.holds("persistentvolumes")).To(ConsistOf("notebook-home"))
	})

	It("and their running Pods are added although selectors left them out, which is logged", func(ctx context.Context) {
		ns := newNamespace(ctx, "team")
		bind(ctx, ns, "team-files")
		createPod(ctx, ns, "reader", "node-1", corev1api.PodRunning, "team-files")
		createPod(ctx, ns, "writer", "node-1", corev1api.PodRunning, "team-files")

		b := complete(ctx, "--include-namespaces", ns, "--field-selector=pods:metadata.name=reader", "--field-selector=pvc:metadata.name!=team-files")
		Expect(b.holds("pods")).To(Equal(in(ns, "reader", "writer")))
		Expect(b.holds("persistentvolumeclaims")).To(Equal(in(ns, "team-files")))
		Expect(b.log()).To(And(
			MatchRegexp(`no field selector picked.*name=team-files.*resource=persistentvolumeclaims`),
			MatchRegexp(`no field selector picked.*name=writer`),
			Not(MatchRegexp(`no field selector picked.*name=reader`)),
		))
	})

	It("are left by a policy without volumePolicies as by no policy", func(ctx context.Context) {
		unbound := newNamespace(ctx, "unbound")
		apply(ctx, unbound, claim("pending", ""), volume("released", "claimRef: {namespace: unbound, name: deleted, uid: 0b5e55ed-0000-4000-8000-000000000000}"))
		createPod(ctx, unbound, "waiting", "", corev1api.PodPending, "pending")

		b := complete(ctx, "--include-namespaces", unbound, "--include-cluster-scoped-resources=pv", withEntries(ctx, "{groupResource: {resource: pv}, metadata.name: released}"))
		Expect(b.holds("pods")).To(Equal(in(unbound, "waiting")))
		Expect(b.holds("persistentvolumeclaims")).To(Equal(in(unbound, "pending")))
		Expect(b.holds("persistentvolumes")).To(ConsistOf("released"))
	})
})
