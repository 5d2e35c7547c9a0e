package nearest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNameFindsWhatWasMeant(t *testing.T) {
	known := []string{"jobPhase", "jobLabels", "jobNames", "jobNamespaces"}
	for word, want := range map[string]string{
		"jobPhases":                 "jobPhase",
		"JOBLABELS":                 "jobLabels",
		"labels":                    "jobLabels",
		"names":                     "jobNames",
		"namespace":                 "jobNamespaces",
		"storageClass":              "",
		"":                          "",
		strings.Repeat("job", 1000): "",
	} {
		assert.Equal(t, want, Name(word, known), "for %.20q", word)
	}
}
