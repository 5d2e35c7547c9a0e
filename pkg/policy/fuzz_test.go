package policy

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"
)

// FuzzRead holds that any file gives either a printable refusal, or rules that are whole.
func FuzzRead(f *testing.F) {
	for _, text := range sameAsClean {
		f.Add([]byte(text))
	}
	for text := range refusals {
		f.Add([]byte(text))
	}
	f.Add([]byte(conditions(`jobNames: ["{a,b}-[0-9]?*"]`)))
	f.Fuzz(func(t *testing.T, data []byte) {
		sections, err := Read(data)
		if err != nil {
			require.False(t, strings.ContainsFunc(err.Error(), func(char rune) bool { return char != '\n' && unicode.IsControl(char) }), "%q", err)
			return
		}
		require.Equal(t, sections.Present(), hasOurSections(data))
		for _, rule := range sections.JobRules {
			require.Contains(t, JobActions(), rule.Action)
			for _, pattern := range slices.Concat(rule.Names, rule.Namespaces) {
				pattern.Match("a-1")
			}
		}
		for _, entry := range sections.FieldEntries {
			require.NotEmpty(t, entry.Resource)
			require.LessOrEqual(t, len(entry.Except), 1)
			for _, field := range slices.Concat(entry.Fields, entry.Except) {
				require.NotEmpty(t, field.Values)
			}
		}
	})
}
