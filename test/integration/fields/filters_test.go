//go:build integration

package fields_test

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("With Velero's other filters", Ordered, ContinueOnFailure, func() {
	const entries = `version: v1
fieldSelectorPolicies:
- {groupResource: {resource: secrets}, type: filters/wanted, metadata.name: [red, blue]}
- {groupResource: {resource: secrets}, type: filters/wanted, metadata.name: "pl*"}
`
	all := func(namespace string) []string { return in(namespace, "blue", "plain", "red") }

	BeforeAll(func(ctx context.Context) {
		for _, ns := range []string{"filter-east", "filter-west"} {
			newNamespace(ctx, ns)
			create(ctx, secret(ns, "red", "filters/wanted", "red"), secret(ns, "blue", "filters/wanted", "blue"), secret(ns, "plain", "filters/wanted"),
				secret(ns, "plum", "filters/other", "red", "blue"), secret(ns, "green", "filters/wanted", "red"))
		}
	})

	DescribeTable("a selector narrows what is left by", func(ctx context.Context, moreSections string, flags, want []string) {
		b := complete(ctx, append(flags, withPolicy(ctx, entries+moreSections))...)
		Expect(b.holds("secrets")).To(Equal(want))
	},
		Entry("a namespace glob and old-style resources", "", []string{"--include-namespaces=filter-*", "--include-resources=secrets"},
			slices.Concat(all("filter-east"), all("filter-west"))),
		Entry("an excluded namespace and new-style resources", "", []string{"--exclude-namespaces=filter-east", "--include-namespace-scoped-resources=secrets"},
			all("filter-west")),
		Entry("a label selector", "", []string{"--selector=red=true", "--include-resources=secrets"}, []string{"filter-east/red", "filter-west/red"}),
		Entry("alternative label selectors", "", []string{"--or-selector=red=true or blue=true", "--include-namespaces=filter-east"}, in("filter-east", "blue", "red")),
		Entry("ordered resources", "", []string{"--ordered-resources=secrets=filter-east/red,filter-east/blue", "--include-namespaces=filter-east"}, all("filter-east")),
		Entry("includeExcludePolicy", "includeExcludePolicy: {includedNamespaceScopedResources: [secrets]}", []string{"--include-namespaces=filter-west"}, all("filter-west")),
		Entry("namespacedFilterPolicies", `namespacedFilterPolicies:
- {namespaces: [filter-east], resourceFilters: [{kinds: [Secret], excludedNames: [red]}]}
- {namespaces: [filter-west], resourceFilters: [{kinds: [Secret], labelSelector: {matchLabels: {red: "true"}}}]}`,
			[]string{"--include-namespaces=filter-east,filter-west"}, []string{"filter-east/blue", "filter-east/plain", "filter-west/red"}),
	)

	It("a selector narrows what is left by clusterScopedFilterPolicy", func(ctx context.Context) {
		b := complete(ctx, "--include-namespaces=filter-east", "--include-cluster-scoped-resources=clusterroles",
			"--field-selector=clusterroles:metadata.name={admin\\,edit\\,view}",
			withPolicy(ctx, "version: v1\nclusterScopedFilterPolicy: {resourceFilters: [{kinds: [ClusterRole], excludedNames: [edit]}]}"))
		Expect(b.holds("clusterroles.rbac.authorization.k8s.io")).To(ConsistOf("admin", "view"))
	})

	DescribeTable("an entry that they make void gets a warning", func(ctx context.Context, policy string, flags []string, forSecrets, forVolumes string) {
		flags = append(flags, "--include-namespaces=filter-east", "--field-selector=secrets:type=filters/wanted", "--field-selector=pv:metadata.name=data")
		b := complete(ctx, append(flags, withPolicy(ctx, "version: v1\n"+policy))...)
		Expect(b.holds("secrets")).To(BeEmpty())
		Expect(b.messages("warnings")).To(ConsistOf(
			MatchRegexp("secrets:type=filters/wanted.* has no effect.*: "+forSecrets+"$"),
			MatchRegexp("pv:metadata.name=data.* has no effect.*: "+forVolumes+"$"),
		))
	},
		Entry("old style, not included", "", []string{"--include-resources=pods"},
			"add --include-resources secrets", "add --include-resources persistentvolumes, and add --include-cluster-resources=true"),
		Entry("old style, excluded", "", []string{"--exclude-resources=secret"}, "take them out of --exclude-resources", "add --include-cluster-resources=true"),
		Entry("new style, not included", "", []string{"--include-namespace-scoped-resources=pods"},
			"add --include-namespace-scoped-resources secrets", "add --include-cluster-scoped-resources persistentvolumes"),
		Entry("new style, excluded", "", []string{"--exclude-namespace-scoped-resources=secrets", "--exclude-cluster-scoped-resources=*"},
			"take them out of --exclude-namespace-scoped-resources.*", "take them out of --exclude-cluster-scoped-resources.*"),
		Entry("a filter policy", "namespacedFilterPolicies: [{namespaces: [filter-east], resourceFilters: [{kinds: [Pod]}]}]", nil,
			".*namespacedFilterPolicies", "add --include-cluster-scoped-resources persistentvolumes"),
	)
})
