package fieldrule

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/velero-policies/velero-policies/pkg/policy"
)

func TestAFlagIsOneEntry(t *testing.T) {
	const flag = "clusterroles.rbac.authorization.k8s.io:metadata.name==system:*,metadata.name!=system:node,type!="
	entries, problems := ParseFlags([]string{flag})
	require.Empty(t, problems)
	assert.Equal(t, []policy.FieldEntry{{
		Place:    policy.Place{Path: `--field-selector "` + flag + `"`},
		Resource: "clusterroles.rbac.authorization.k8s.io",
		Fields:   []policy.FieldValues{is(nameField, "system:*")},
		Except:   []policy.FieldValues{is(nameField, "system:node"), is("type", "")},
	}}, entries)
}

func TestABadFlagSaysWhatIsWanted(t *testing.T) {
	for flag, want := range map[string]string{
		"type=Opaque":                  "want RESOURCE:SELECTOR",
		"metadata.name=system:node":    "want RESOURCE:SELECTOR",
		"secrets:":                     "is empty",
		"secrets:type":                 "want FIELD=VALUE",
		"secrets:type=a,b":             `write \, \= and \\`,
		"secrets:type=a=b":             `write \, \= and \\`,
		"secrets:type in (a)":          "want FIELD=VALUE",
		"secrets:type=a,type=b":        "one --field-selector for each",
		"secrets:type=\xff":            "UTF-8",
		"secrets:type=a, metadata.x=b": `" metadata.x" is not the name of a field`,
		":type=a":                      "not the name of a resource",
	} {
		entries, problems := ParseFlags([]string{flag})
		err := errors.Join(append(problems, Check(entries)...)...)
		assert.ErrorContains(t, err, flagText(flag), flag)
		assert.ErrorContains(t, err, want, flag)
	}
}

func TestTooManyFlagsAreRefused(t *testing.T) {
	_, problems := ParseFlags(slices.Repeat([]string{"po:a=b"}, maxFlags+1))
	assert.ErrorContains(t, errors.Join(problems...), "limit of 10000")
}

func TestAnAnnotationMustBeAListOfStrings(t *testing.T) {
	for _, text := range []string{"", "secrets:type=a", `{"secrets": "type=a"}`, "[1]", `["a"] ["b"]`} {
		_, err := DecodeAnnotation(map[string]string{Annotation: text})
		assert.ErrorContains(t, err, "annotation velero.io/field-selectors: want a JSON list", text)
	}
}

// A value must come through flag, annotation and planner as the one value that it was.
func FuzzValueStaysOneValue(f *testing.F) {
	for _, value := range []string{"a,b", "a=b", `a\b`, `a\`, "a\nb", "x,metadata.name!=y", `"]`, "=", "", " ", "é:*"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		value = string([]rune(value))
		flags, err := DecodeAnnotation(map[string]string{Annotation: EncodeAnnotation([]string{"secrets:type=" + fields.EscapeValue(value)})})
		require.NoError(t, err)
		entries, problems := ParseFlags(flags)
		require.Empty(t, problems)
		plan := Plan(mustCompile(t, entries...), Scope{})
		require.Len(t, plan, 1)
		sent, err := fields.ParseSelector(plan[0].Selector)
		require.NoError(t, err)
		assert.Equal(t, fields.Requirements{{Field: "type", Operator: "=", Value: value}}, sent.Requirements())
	})
}
