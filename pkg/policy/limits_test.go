package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/velero-policies/velero-policies/internal/yamlfile"
)

// numbered returns format filled in with 0 to count-1, end to end.
func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// chain returns anchors a1 to aN, each made from the one before it by format.
func chain(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "- &a%d %s\n", i+1, strings.ReplaceAll(format, "*", fmt.Sprintf("*a%d", i)))
	}
	return text.String()
}

// pastLimits maps a name to a file that is past a limit, and to the words for that limit.
var pastLimits = map[string]struct{ text, want string }{
	"size":         {cleanFile + strings.Repeat("#", yamlfile.MaxSize), "limit of 1 MiB"},
	"aliases":      {rule("&a0 [x]") + chain(40, "[*, *]"), "limit of 2 MiB"},
	"long aliases": {conditions("jobNames: [&a " + strings.Repeat("x", 500_000) + strings.Repeat(", *a", 100_000) + "]"), "limit of 2 MiB"},
	"alias cycle":  {rule("&a {<<: *a}"), "refers to itself"},
	"merge depth":  {rule("&a0 {action: {type: skip}}") + chain(500, "{<<: *}"), "limit of 16"},
	"product":      {entry(numbered(70, "spec.f%d: [a, b]\n  ")), "limit of 10,000 selectors"},
	"long list":    {entry("metadata.name: [" + numbered(100_000, "n%d,") + "]"), "limit of 10,000 selectors"},
	"entries":      {entry("") + strings.Repeat("- groupResource: {resource: pods}\n", maxSelectors), "limit of 10,000 selectors"},
	"globs":        {entry("metadata.name: [" + numbered(3000, `"`+strings.Repeat("a*", 120)+`%d",`) + "]"), "limit of 1000 globs"},
	"glob length":  {conditions("jobNames: " + strings.Repeat("a*", 400_000)), "limit of 253"},
	"problems":     {conditions("jobPhase: [" + strings.Repeat("a,", 500_000) + "]"), "limit of 100 problems"},
	"unknown keys": {conditions("{" + strings.Repeat("a,", 500_000) + "}"), "limit of 20000 keys"},
}

func TestAFilePastALimitIsRefusedByName(t *testing.T) {
	for name, file := range pastLimits {
		_, err := Read([]byte(file.text))
		if assert.ErrorContains(t, err, file.want, name) {
			assert.Less(t, len(err.Error()), 50_000, name)
		}
	}
}

func TestAFileAtTheSelectorLimitIsRead(t *testing.T) {
	sections, err := Read([]byte(entry("metadata.name: [" + numbered(100, "n%d,") + "]\n  metadata.namespace: [" + numbered(100, "n%d,") + "]")))
	require.NoError(t, err)
	assert.Equal(t, maxSelectors, sections.FieldEntries[0].selectorCount())
}

// BenchmarkRefusal shows what each refusal costs, beside a valid file of nearly 1 MiB.
func BenchmarkRefusal(b *testing.B) {
	run := func(name string, data []byte, valid bool) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := Read(data)
				require.Equal(b, valid, err == nil)
			}
		})
	}
	run("baseline", []byte(conditions("jobNames: ["+numbered(100_000, "job%d,")+"]")), true)
	for name, file := range pastLimits {
		run(name, []byte(file.text), false)
	}
}
