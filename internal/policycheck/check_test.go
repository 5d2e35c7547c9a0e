package policycheck

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const (
	skipAll   = "version: v1\njobRestorePolicies:\n- action: {type: skip}\n"
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: nightly, namespace: velero}\n"
	retention = "apiVersion: criu.org/v1\nkind: CheckpointRestoreOperator\nmetadata: {name: disk}\nspec:\n  globalPolicy: {maxCheckpointSize: 6Mi}\n"
)

func inConfigMap(text string) string {
	return configMap + "data:\n  p.yaml: |\n    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ") + "\n"
}

func verdicts(text string) string {
	var all []string
	for _, report := range File([]byte(text)) {
		if len(report.Problems) == 0 {
			report.Problems = []string{report.Summary()}
		}
		all = append(all, report.Object+"> "+strings.Join(report.Problems, "; "))
	}
	return strings.Join(all, "\n")
}

func TestEachKindOfFileGetsItsVerdict(t *testing.T) {
	toUTF16 := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	const oneRule = `> valid \(Job rules: 1, field selector entries: 0\)$`
	for text, want := range map[string]string{
		skipAll:                           "^" + oneRule,
		skipAll + "# of any kind":         "^" + oneRule,
		"version: v1":                     "only Velero's own sections",
		"version: v1\njobRestorePolicy: ": `did you mean "jobRestorePolicies"`,
		"version: v1\nfieldSelectorPolicies:\n- {groupResource: {resource: pods}, except: {status.phase: Failed}}\n- {groupResource: {resource: pods}, except: {status.phase: Succeeded}}": "cancel each other",

		inConfigMap(skipAll):          "^ConfigMap nightly" + oneRule,
		toUTF16(inConfigMap(skipAll)): "^ConfigMap nightly" + oneRule,
		configMap + "binaryData: {p: " + base64.StdEncoding.EncodeToString([]byte(toUTF16(skipAll))) + "}": oneRule,
		inConfigMap(skipAll + "- action: {}"):                   `jobRestorePolicies\[1\].action.type \(line 9\)`,
		inConfigMap(skipAll) + "  other: x":                     "exactly one key",
		inConfigMap("version: v1") + "binaryData: {logo: /w==}": "only Velero's own sections",
		configMap:                             "exactly one key",
		configMap + "data:\n  p:\n    a: b":   `put \| after the colon`,
		configMap + "data: [p]":               "line 4: cannot unmarshal",
		configMap + "binaryData: {p: not 64}": "binaryData.p: illegal base64",
		configMap + "data:\n\tp: x":           "line 5 is indented with a tab",
		"kind: Backup":                        `Unsupported value: "Backup"`,

		strings.ReplaceAll(retention, "\n", "\r"): "disk> valid$",
		retention: "^CheckpointRestoreOperator disk> valid$",
		inConfigMap(skipAll) + "---\n" + strings.Replace(retention, "6Mi", "6", 1) + "---\n": `(?s)nightly> valid.*\nCheckpointRestoreOperator disk> .*line 14.*6Mi`,
	} {
		assert.Regexp(t, want, verdicts(text), text)
	}
}
