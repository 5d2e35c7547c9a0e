// Package docs_test holds the manual and the example files against the product.
package docs_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	// Once the patches are applied, this has Velero check its own sections too.
	_ "github.com/vmware-tanzu/velero/pkg/backup"

	"github.com/velero-policies/velero-policies/internal/policycheck"
)

const root = "../.."

// read returns the text of each file that matches a pattern, by its path.
func read(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range patterns {
		files, err := filepath.Glob(filepath.Join(root, pattern))
		require.NoError(t, err)
		require.NotEmpty(t, files, pattern)
		for _, file := range files {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			texts[file] = string(text)
		}
	}
	return texts
}

func pages(t *testing.T) map[string]string { return read(t, "*.md", "docs/*.md", "design/*.md") }

var (
	codeBlock = regexp.MustCompile("(?ms)^ *```\\w*\n(.*?)^ *```$")
	hereDoc   = regexp.MustCompile(`(?ms)<<'?EOF'?[^\n]*\n(.*?)^ *EOF$`)
	isPolicy  = regexp.MustCompile(`(?m)^ *((jobRestore|fieldSelector|volume)Policies:|kind: CheckpointRestoreOperator$)`)
)

// examples returns every example file, and every policy in the manual.
func examples(t *testing.T) map[string]string {
	found := read(t, "examples/*.yaml", "config/samples/*.yaml")
	for page, text := range pages(t) {
		for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
			if script := hereDoc.FindStringSubmatch(block[1]); script != nil {
				block = script
			}
			if isPolicy.MatchString(block[1]) {
				found[page+", in\n"+block[1]] = block[1]
			}
		}
	}
	require.Greater(t, len(found), 10)
	return found
}

func TestEveryExampleIsValid(t *testing.T) {
	for name, text := range examples(t) {
		for _, report := range policycheck.File([]byte(text)) {
			assert.Empty(t, report.Problems, name)
			if report.Sections != nil {
				assert.Empty(t, report.Sections.Warnings, name)
			}
		}
	}
}

func TestEveryPolicyExampleFitsTheSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(root, "config", "policy.schema.json"))
	require.NoError(t, err)
	for name, text := range examples(t) {
		var manifest struct {
			Kind string
			Data map[string]string
		}
		require.NoError(t, yaml.Unmarshal([]byte(text), &manifest), name)
		if manifest.Kind == "CheckpointRestoreOperator" {
			continue
		}
		for _, onlyKey := range manifest.Data {
			text = onlyKey
		}
		asJSON, err := yaml.YAMLToJSON([]byte(text))
		require.NoError(t, err, name)
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
		require.NoError(t, err, name)
		assert.NoError(t, schema.Validate(document), name)
	}
}

// savers write a file again as other editors and people would.
var savers = map[string]func(string) string{
	"BOM":  func(text string) string { return "\ufeff" + text },
	"CRLF": strings.NewReplacer("\n", "\r\n").Replace,
	"UTF-16": func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	},
	"single quotes":    strings.NewReplacer(`"`, `'`).Replace,
	"wide indentation": strings.NewReplacer("  ", "    ", "- ", "-   ").Replace,
	"letter case": func(text string) string {
		if strings.Contains(text, "volumePolicies") {
			return text // Velero's own actions are in lower case only.
		}
		return regexp.MustCompile(`(type: (skip|restore-[a-z-]+))|jobPhase: .*`).ReplaceAllStringFunc(text, func(setting string) string {
			key, value, _ := strings.Cut(setting, ":")
			return key + ":" + strings.ToUpper(value)
		})
	},
}

func TestEveryExampleMeansTheSameHoweverItIsSaved(t *testing.T) {
	for name, text := range examples(t) {
		clean := policycheck.File([]byte(text))
		for how, save := range savers {
			saved := policycheck.File([]byte(save(text)))
			if onlyVeleros := clean[0].Sections != nil && !clean[0].Sections.Present(); onlyVeleros && how == "UTF-16" {
				assert.Contains(t, strings.Join(saved[0].Problems, ""), "UTF-8", name)
			} else {
				assert.Equal(t, clean, saved, "%s: %s", how, name)
			}
		}
	}
}
