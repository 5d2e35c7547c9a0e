//go:build integration

package fields_test

import (
	"context"
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1api "k8s.io/api/core/v1"
	rbacv1api "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/test/harness"
)

var _ = Describe("Selectors", func() {
	It("add up within a resource, hold together within an entry, and leave other resources alone", func(ctx context.Context) {
		ns := newNamespace(ctx, "basics")
		defineResource(ctx, "Plan", "plans", "billing.example.com", tieredVersion)
		create(ctx, secret(ns, "a1", "a"), secret(ns, "a2", "a"), secret(ns, "a3", "a"), secret(ns, "a4", "a"), secret(ns, "b1", "b"),
			secret(ns, "c1", "c"), secret(ns, "c2", "c"), secret(ns, "d1", "d"), secret(ns, "e1", "e"))
		createPod(ctx, ns, "running", "node-1", corev1api.PodRunning)
		createPod(ctx, ns, "waiting", "", corev1api.PodPending)
		createPod(ctx, ns, "done", "", corev1api.PodSucceeded)
		apply(ctx, ns,
			"{apiVersion: billing.example.com/v1, kind: Plan, metadata: {name: large}, spec: {tier: gold}}",
			"{apiVersion: billing.example.com/v1, kind: Plan, metadata: {name: small}, spec: {tier: tin}}",
			"{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader}}",
			"{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}")

		var b backup
		sent := selectorsSent("secrets", func() {
			b = complete(ctx, "--include-namespaces", ns, "--field-selector=SECRET:type=e", withEntries(ctx,
				"{groupResource: {resource: secrets}, fieldSelectors: {type: [a, b]}}",
				"{groupResource: {resource: Secret}, type: [b, c, d], metadata.name: [b1, c1]}",
				`{groupResource: {resource: PO}, spec.nodeName: "", except: {status.phase: [Succeeded, Failed]}}`,
				"{groupResource: {group: billing.example.com, resource: plan}, spec.tier: gold}",
				"{groupResource: {resource: sa}}",
			))
		})
		Expect(b.holds("secrets")).To(Equal(in(ns, "a1", "a2", "a3", "a4", "b1", "c1", "e1")))
		Expect(b.holds("pods")).To(Equal(in(ns, "waiting")))
		Expect(b.holds("plans.billing.example.com")).To(Equal(in(ns, "large")))
		Expect(b.holds("serviceaccounts")).To(Equal(in(ns, "default", "web")))
		Expect(b.holds("roles.rbac.authorization.k8s.io")).To(Equal(in(ns, "reader")))
		Expect(b.holds(crds)).To(ConsistOf("plans.billing.example.com"))
		Expect(b.messages("warnings")).To(BeEmpty())
		Expect(sent).To(HaveEach(ContainSubstring("type=")))
	})

	It("cost a GET for each of a few names that a glob matches, and one more LIST for most", func(ctx context.Context) {
		ns := newNamespace(ctx, "plans")
		for i := range 12 {
			create(ctx, secret(ns, fmt.Sprint("app-", i), "a"))
		}
		create(ctx, secret(ns, "helm-1", "a"), secret(ns, "helm-2", "a"))

		for selector, want := range map[string]struct{ saved, gets int }{"metadata.name=helm-*": {2, 2}, "metadata.name!=helm-*": {12, 0}} {
			var b backup
			requests, err := cluster.Audit(func() {
				b = complete(ctx, "--include-namespaces", ns, "--include-resources=secrets", "--field-selector=secrets:"+selector)
			})
			Expect(err).NotTo(HaveOccurred())
			Expect(b.holds("secrets")).To(HaveLen(want.saved), selector)
			gets := slices.DeleteFunc(requests, func(r harness.Request) bool {
				return r.Verb != "get" || r.ObjectRef.Resource != "secrets" || r.ObjectRef.Namespace != ns
			})
			Expect(gets).To(HaveLen(want.gets), selector)
		}
	})

	It("keep a value with a comma, an equals sign, a backslash or a newline as one value", func(ctx context.Context) {
		ns := newNamespace(ctx, "odd")
		const odd = "a,type=b\\c\nd"
		create(ctx, secret(ns, "odd", odd), secret(ns, "first-part", "a"), secret(ns, "second-part", "b"),
			&rbacv1api.Role{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: odd}}, &rbacv1api.Role{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "a"}})

		escaped := fields.EscapeValue(odd)
		for _, flags := range [][]string{
			{withEntries(ctx, `{groupResource: {resource: secrets}, type: "a,type=b\\c\nd"}`, `{groupResource: {resource: roles}, metadata.name: "a,type=b\\c\nd"}`)},
			{"--field-selector", "secrets:type=" + escaped, "--field-selector", "roles:metadata.name=" + escaped},
		} {
			b := complete(ctx, append(flags, "--include-namespaces", ns, "--include-resources=secrets,roles")...)
			Expect(b.holds("secrets")).To(Equal(in(ns, "odd")))
			Expect(b.holds("roles.rbac.authorization.k8s.io")).To(Equal(in(ns, odd)))
		}
	})

	It("warn of an entry, and of an exact name, that match nothing", func(ctx context.Context) {
		ns := newNamespace(ctx, "nothing")
		create(ctx, secret(ns, "here", "a"), secret(ns, "private", "b", "velero.io/exclude-from-backup"))
		createPod(ctx, ns, "waiting", "", corev1api.PodPending)

		b := complete(ctx, "--include-namespaces", ns, "--include-resources=secrets,pods", withEntries(ctx,
			"{groupResource: {resource: pods}, status.phase: pending}",
			"{groupResource: {resource: secrets}, metadata.name: [here, gone]}",
			"{groupResource: {resource: secrets}, type: b}",
			"{groupResource: {resource: secrets}, metadata.namespace: kube-system}",
		))
		Expect(b.holds("secrets")).To(Equal(in(ns, "here")))
		Expect(b.Status.Warnings).To(Equal(4))
		Expect(b.messages("warnings")).To(ConsistOf(
			MatchRegexp(`\[0\] \(line 3\) matches nothing.*pods with \{status.phase: \["pending"\]\}`),
			MatchRegexp(`\[1\] \(line 4\) matches nothing.*named "gone" into`),
			MatchRegexp(`\[2\] \(line 5\) has no effect.*velero.io/exclude-from-backup`),
			MatchRegexp(`\[3\] \(line 6\) has no effect.*"kube-system".*--include-namespaces`),
		))
	})

	It("share a file with volume and Job policies", func(ctx context.Context) {
		ns := newNamespace(ctx, "recovery")
		apply(ctx, ns, "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")
		Eventually(func() error {
			return cluster.Client.Get(ctx, client.ObjectKey{Namespace: ns, Name: "kube-root-ca.crt"}, &corev1api.ConfigMap{})
		}).Should(Succeed())

		b := complete(ctx, "--include-namespaces", ns, withPolicy(ctx, `version: v1
volumePolicies:
- conditions: {storageClass: [scratch]}
  action: {type: skip}
fieldSelectorPolicies:
- groupResource: {resource: configmaps}
  except: {metadata.name: kube-root-ca.crt}
jobRestorePolicies:
- action: {type: skip}
- conditions: {jobPhase: failed}
  action: {type: restore-paused}
`))
		Expect(b.holds("configmaps")).To(Equal(in(ns, "settings")))
		Expect(b.log()).To(ContainSubstring("jobRestorePolicies, which are for restores"))
		Expect(b.messages("warnings")).To(ConsistOf(ContainSubstring("jobRestorePolicies[1]")))
	})
})
