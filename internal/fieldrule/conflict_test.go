package fieldrule

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/velero-policies/velero-policies/pkg/policy"
)

func TestExceptionsThatCancelAreRefusedWithTheWayToJoinThem(t *testing.T) {
	pods, inShop := entry("pods"), entry("pods", is(namespaceField, "shop"))
	for name, test := range map[string]struct {
		a, b policy.FieldEntry
		want string
	}{
		"two values of one field": {
			except(pods, is("status.phase", "Succeeded")), except(pods, is("status.phase", "Failed")),
			`except: {status.phase: ["Succeeded", "Failed"]}, or in one flag: --field-selector "pods:status.phase!=Succeeded,status.phase!=Failed"`,
		},
		"two fields": {
			except(inShop, is("status.phase", "Failed")), except(inShop, is(nameField, "a,b")),
			`in one flag: --field-selector "pods:metadata.namespace=shop,metadata.name!=a\\,b,status.phase!=Failed"`,
		},
		"one exception within the other": {
			except(pods, is(nameField, "a", "b")), except(pods, is(nameField, "a")), `{metadata.name: ["a", "b"]}`,
		},
		"a wider entry takes it back": {
			except(inShop, is("status.phase", "Succeeded")), except(pods, is("status.phase", "Failed")), "cancel each other",
		},
	} {
		assert.ErrorContains(t, errors.Join(Check([]policy.FieldEntry{test.a, test.b})...), test.want, name)
	}
}

func TestExceptionsThatEachDoTheirWorkAreAccepted(t *testing.T) {
	pods, inShop := entry("pods"), entry("pods", is(namespaceField, "shop"))
	for name, entries := range map[string][]policy.FieldEntry{
		"other resources":                         {except(pods, is(nameField, "a")), except(entry("secrets"), is(nameField, "b"))},
		"other namespaces":                        {except(inShop, is(nameField, "a")), except(entry("pods", is(namespaceField, "bank")), is(nameField, "b"))},
		"the same exception":                      {except(pods, is(nameField, "[ab]*")), except(pods, is(nameField, "[ab]*"))},
		"one object of one namespace is left out": {except(pods, is(namespaceField, "shop")), except(inShop, is(nameField, "a"))},
		"a name is brought back":                  {except(pods, is("status.phase", "Failed")), entry("pods", is(nameField, "a"))},
		"one namespace leaves out less":           {except(pods, is("status.phase", "Failed", "Succeeded")), except(inShop, is("status.phase", "Failed"))},
		"part of a glob is brought back": {
			except(pods, is(nameField, "tmp-*")), except(entry("pods", is(nameField, "tmp-keep-*")), is(nameField, "*-old")),
		},
	} {
		assert.Empty(t, Check(entries), name)
	}
}
