package fieldrule

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/velero-policies/velero-policies/pkg/policy"
)

func numbered(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("n", i)
	}
	return names
}

func TestPlan(t *testing.T) {
	var (
		clusterScoped = Scope{Namespaces: 1}
		everywhere    = Scope{Namespaced: true, Namespaces: 1}
		inShop        = Scope{Namespaced: true, Namespace: "shop", Namespaces: 1}
		oneOfMany     = Scope{Namespaced: true, Namespace: "shop", Namespaces: 500}
	)
	secrets := func(fields ...policy.FieldValues) policy.FieldEntry { return entry("secrets", fields...) }
	type entries = []policy.FieldEntry

	for name, test := range map[string]struct {
		entries entries
		scope   Scope
		want    []string
	}{
		"no fields list everything": {entries{secrets()}, inShop, []string{"LIST "}},
		"lists multiply out": {
			entries{secrets(is("type", "x", "y"), is(nameField, "a", "b"))}, inShop,
			[]string{"LIST metadata.name=a,type=x", "LIST metadata.name=a,type=y", "LIST metadata.name=b,type=x", "LIST metadata.name=b,type=y"},
		},
		"exceptions are sent": {entries{except(secrets(), is("type", "x", "y,z"))}, inShop, []string{`LIST type!=x,type!=y\,z`}},
		"equal requests are made once": {
			entries{secrets(is("type", "x")), secrets(is("type", "x", "y"))}, inShop, []string{"LIST type=x", "LIST type=y"},
		},
		"a glob lists names, narrowed by the other fields": {
			entries{secrets(is(nameField, "a", "b*"), is("type", "x"))}, inShop, []string{"NAMES type=x"},
		},
		"so does a glob in an exception": {entries{except(secrets(), is(nameField, "a", "b*"))}, inShop, []string{"NAMES metadata.name!=a"}},
		"unless it only takes out exact names": {
			entries{except(secrets(is(nameField, "a", "b1")), is(nameField, "b*"))}, inShop, []string{"LIST metadata.name=a"},
		},
		"too many excepted names stay out of the URL": {entries{except(secrets(), is(nameField, numbered(101)...))}, inShop, []string{"NAMES "}},
		"cluster-scoped names are keys": {
			entries{secrets(is(nameField, "a", "b"))}, clusterScoped, []string{"LIST metadata.name=a", "LIST metadata.name=b"},
		},
		"one name in any namespace is one scan": {entries{secrets(is(nameField, "a"))}, everywhere, []string{"LIST metadata.name=a"}},
		"two names in any namespace share a scan, across entries": {
			entries{secrets(is(nameField, "a")), secrets(is(nameField, "b"))}, everywhere, []string{"NAMES "},
		},
		"names with a namespace are keys again": {
			entries{secrets(is(nameField, "a", "b"), is(namespaceField, "shop"))}, everywhere,
			[]string{"LIST metadata.name=a,metadata.namespace=shop", "LIST metadata.name=b,metadata.namespace=shop"},
		},
		"401 names are too many":               {entries{secrets(is(nameField, numbered(401)...))}, inShop, []string{"NAMES "}},
		"so are two in each of 500 namespaces": {entries{secrets(is(nameField, "a", "b"))}, oneOfMany, []string{"NAMES "}},
		"but one is not":                       {entries{secrets(is(nameField, "a"))}, oneOfMany, []string{"LIST metadata.name=a"}},
		"only the namespace at hand is asked for": {
			entries{secrets(is(namespaceField, "bank", "shop")), secrets(is(namespaceField, "bank")), except(secrets(is("type", "x")), is(namespaceField, "shop"))},
			inShop, []string{"LIST metadata.namespace=shop"},
		},
	} {
		var got []string
		for _, request := range Plan(mustCompile(t, test.entries...), test.scope) {
			got = append(got, map[bool]string{false: "LIST ", true: "NAMES "}[request.MetadataOnly]+request.Selector)
		}
		assert.Equal(t, test.want, got, name)
	}
	assert.Len(t, Plan(mustCompile(t, secrets(is(nameField, numbered(400)...))), inShop), 400)
}

func TestOnlyALargeMajorityIsListedWhole(t *testing.T) {
	assert.True(t, WorthListingWhole(5_000, 10_000))
	assert.False(t, WorthListingWhole(1_000, 10_000))
	assert.False(t, WorthListingWhole(2, 3))
}
