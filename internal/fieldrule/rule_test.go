package fieldrule

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/velero-policies/velero-policies/pkg/policy"
)

func is(field string, values ...string) policy.FieldValues {
	return policy.FieldValues{Field: field, Values: values}
}

func entry(resource string, fields ...policy.FieldValues) policy.FieldEntry {
	return policy.FieldEntry{Place: policy.Place{Path: "fieldSelectorPolicies[0]", Line: 3}, Resource: resource, Fields: fields}
}

func except(e policy.FieldEntry, fields ...policy.FieldValues) policy.FieldEntry {
	e.Except = fields
	return e
}

func mustCompile(t *testing.T, entries ...policy.FieldEntry) []*Rule {
	t.Helper()
	rules, problems := Compile(entries)
	require.Empty(t, problems)
	return rules
}

func TestResourceNamesAreReadInAnyCaseAndEitherForm(t *testing.T) {
	for _, e := range []policy.FieldEntry{{Resource: " Deploy ", Group: "Apps"}, {Resource: "DEPLOY.apps"}} {
		assert.Equal(t, schema.GroupResource{Group: "apps", Resource: "deploy"}, mustCompile(t, e)[0].Resource)
	}
}

func TestCheckNamesThePlaceAndTheCause(t *testing.T) {
	for want, e := range map[string]policy.FieldEntry{
		"use --include-namespaces or":              entry("NS"),
		"through the core group":                   {Place: entry("").Place, Resource: "ev", Group: "events.k8s.io"},
		`name the resource "events" with no group`: entry("events.k8s.io"),
		`"" is not the name of a resource`:         entry(" "),
		`"po\x1bds" is not the name of a resource`: entry("po\x1bds"),
		`"type,a" is not the name of a field`:      entry("secrets", is("type,a", "x")),
		`"type " is not the name of a field`:       except(entry("secrets"), is("type ", "x")),
		`"[a" is not a valid glob`:                 entry("secrets", is(nameField, "[a")),
		`takes no glob such as "kube-*"`:           except(entry("secrets"), is(namespaceField, "kube-*")),
	} {
		err := errors.Join(Check([]policy.FieldEntry{e})...)
		assert.ErrorContains(t, err, "fieldSelectorPolicies[0] (line 3): ")
		assert.ErrorContains(t, err, want)
	}
}

func TestBindRefusesANamespaceOnAClusterScopedResource(t *testing.T) {
	volumes := schema.GroupResource{Resource: "persistentvolumes"}
	for _, rule := range mustCompile(t, entry("pv", is(namespaceField, "shop")), except(entry("pv"), is(namespaceField, "shop"))) {
		require.ErrorContains(t, rule.Bind(volumes, false), "persistentvolumes are cluster-scoped")
	}
	require.NoError(t, mustCompile(t, entry("pv", is(nameField, "data")))[0].Bind(volumes, false))
}

func TestAdmitsJudgesNameAndNamespace(t *testing.T) {
	rule := mustCompile(t, except(
		entry("secrets", is(nameField, "web-*", `a\b`, "{db,queue}-?", `star\*`), is(namespaceField, "shop"), is("type", "x")),
		is(nameField, "web-old", "*-tmp"),
	))[0]
	for name, want := range map[string]bool{
		"web-1": true, `a\b`: true, "db-1": true, "queue-2": true, "star*": true,
		"ab": false, "db-12": false, "stars": false, "web-old": false, "web-tmp": false, "WEB-1": false,
	} {
		assert.Equal(t, want, rule.Admits("shop", name), name)
	}
	assert.False(t, rule.Admits("bank", "web-1"))
}

func TestNamesAreTheExactOnesThatNoExceptionRemoves(t *testing.T) {
	rule := mustCompile(t, except(entry("secrets", is(nameField, "a", "b*", "c-tmp", "a", "d")), is(nameField, "*-tmp")))[0]
	assert.Equal(t, []string{"a", "d"}, rule.Names())
}

func TestProbesCoverEachFieldThatIsSent(t *testing.T) {
	rule := mustCompile(t, except(entry("pods", is(nameField, "web-*"), is("spec.nodeName", "a,b", "c")), is("status.phase", "Failed")))[0]
	assert.Equal(t, []Probe{{"spec.nodeName", `spec.nodeName=a\,b`}, {"status.phase", "status.phase!=Failed"}}, rule.Probes())
}

func TestDescriptionsHoldNoControlCharacters(t *testing.T) {
	rule := mustCompile(t, except(entry("secrets", is("type", "a\nb")), is(nameField, "\x1b[2J*]")))[0]
	assert.Equal(t, `secrets with {type: ["a\nb"]} except {metadata.name: ["\x1b[2J*]"]}`, rule.String())
}
