package checkpointmanifest

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/utils/ptr"

	"github.com/velero-policies/velero-policies/internal/yamlfile"
	criuv1 "github.com/velero-policies/velero-policies/pkg/apis/criu/v1"
)

const header = "apiVersion: criu.org/v1\nkind: CheckpointRestoreOperator\nmetadata: {name: test}\n"

const clean = header + `spec:
  dryRun: true
  globalPolicy: {maxCheckpointsPerPod: 3, maxTotalSizePerNode: 5368709120}
  namespacePolicies:
  - {namespace: shop, maxAge: 7d, retainOrphan: false}
  - {namespace: bank, maxAge: 7d, retainOrphan: true}
`

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestReadsAFileHoweverItWasSaved(t *testing.T) {
	want := criuv1.CheckpointRestoreOperatorSpec{
		DryRun:       true,
		GlobalPolicy: criuv1.GlobalPolicy{MaxCheckpointsPerPod: 3, MaxTotalSizePerNode: "5368709120"},
		NamespacePolicies: []criuv1.NamespacePolicy{
			{Namespace: "shop", Limits: criuv1.Limits{ArchiveLimits: criuv1.ArchiveLimits{MaxAge: "7d", RetainOrphan: ptr.To(false)}}},
			{Namespace: "bank", Limits: criuv1.Limits{ArchiveLimits: criuv1.ArchiveLimits{MaxAge: "7d", RetainOrphan: ptr.To(true)}}},
		},
	}
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, text := range map[string]string{
		"clean":             clean,
		"BOM":               "\uFEFF" + clean,
		"CRLF":              crlf,
		"UTF-16LE":          inUTF16(crlf, binary.LittleEndian),
		"UTF-16BE":          inUTF16(clean, binary.BigEndian),
		"stray separators":  "# note\n---\n---\n" + clean + "---\n# end\n",
		"yes and no":        strings.NewReplacer("true", "Yes", "false", "no").Replace(clean),
		"null values":       clean + "  podPolicies:\n  deleteIncompleteAfter: null\n",
		"from kubectl get":  clean + "status: {observedGeneration: 4}\n",
		"anchor, merge key": strings.NewReplacer("{namespace: shop", "&shop {namespace: shop", "namespace: bank, maxAge: 7d", "<<: *shop, namespace: bank").Replace(clean),
		"JSON with tabs": `{"apiVersion": "criu.org/v1", "kind": "CheckpointRestoreOperator", "spec": {
			"dryRun": true, "globalPolicy": {"maxCheckpointsPerPod": 3, "maxTotalSizePerNode": 5368709120},
			"namespacePolicies": [{"namespace": "shop", "maxAge": "7d", "retainOrphan": false}, {"namespace": "bank", "maxAge": "7d", "retainOrphan": true}]}}`,
	} {
		resource, err := Read([]byte(text))
		require.NoError(t, err, name)
		assert.Equal(t, want, resource.Spec, name)
	}
}

func TestReportsEveryProblemWithItsLine(t *testing.T) {
	_, err := Read([]byte(header + `spec:
  dryrun: true
  applyPoliciesImmediately: "true"
  globalPolicy:
    maxCheckpointSize: 6
    maxCheckpointsPerPod: -1
    maxCheckpointsPerContainer: 2.5
    maxAge: 1h
    maxAge: 30
  podPolicies:
  - {namespace: shop}
  - {namespace: shop, pod: 123}
  - web-0
  namespacePolicies:
  - {namespace: shop}
  - {namespace: shop}
  - {namespace: "prod-*"}
  containerPolicies: {namespace: shop}
`))
	require.Error(t, err)
	assert.Equal(t, []string{
		`spec.dryrun (line 5): Forbidden: unknown key: did you mean dryRun?`,
		`spec.applyPoliciesImmediately (line 6): Invalid value: must be true or false, without quotes`,
		`spec.globalPolicy.maxCheckpointSize (line 8): Invalid value: "6": has no unit, so it means bytes: did you mean 6Mi?`,
		`spec.globalPolicy.maxCheckpointsPerPod (line 9): Invalid value: -1: must not be negative; 0 means no limit`,
		`spec.globalPolicy.maxCheckpointsPerContainer (line 10): Invalid value: must be a whole number, without quotes`,
		`spec.globalPolicy.maxAge (line 12): Forbidden: the key is already set on line 11`,
		`spec.globalPolicy.maxAge (line 12): Invalid value: "30": must be whole numbers with units from y, w, d, h, m, s and ms, largest first, such as 7d or 1h30m`,
		`spec.podPolicies[0].pod (line 14): Required value: a policy must name its target`,
		`spec.podPolicies[1].pod (line 15): Invalid value: must be text: put it in quotes`,
		`spec.podPolicies[2] (line 16): Invalid value: must be a set of keys, with no - before them`,
		`spec.namespacePolicies[1] (line 19): Duplicate value: "namespace shop": namespacePolicies[0] has the same target: merge the two`,
		`spec.namespacePolicies[2].namespace (line 20): Invalid value: "prod-*": must be an exact Kubernetes name, in lower case and with no pattern`,
		`spec.containerPolicies (line 21): Invalid value: must be a list, with a - before each item`,
	}, strings.Split(err.Error(), "\n"))
}

func TestRefusesWhatIsNotOneManifest(t *testing.T) {
	laughs, echoes := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n", "text: &text "+strings.Repeat("x", 400_000)+"\nlist: ["+strings.Repeat("*text,", 90_000)+"]\n"
	for i := 1; i < 20; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	var manyKeys strings.Builder
	for i := range 150 {
		fmt.Fprintf(&manyKeys, "key%d: 1\n", i)
	}
	for _, c := range []struct{ text, want string }{
		{"", "the file is empty"},
		{"# nothing\n---\n", "the file is empty"},
		{"- a\n", "not a manifest"},
		{clean + "---\n" + clean, "a second YAML document starts here"},
		{header + "spec:\n\tdryRun: true\n", "not valid YAML: line 5"},
		{"apiVersion: v1\nkind: ConfigMap\n", `supported values: "CheckpointRestoreOperator"`},
		{"spec: {}\n", `supported values: "criu.org/v1"`},
		{header + "dryRun: true\n", "dryRun (line 4): Forbidden: unknown key: the keys here are apiVersion, kind, metadata, spec, status"},
		{"metadata:\n  name: test\n  dryRun: true\n", "metadata.dryRun (line 3): Forbidden: unknown key"},
		{header + "spec: {checkpointDirectory: checkpoints}", "must be an absolute path"},
		{header + "spec:\n  podPolicies:\n  -\n", "spec.podPolicies[0].namespace (line 6): Required value"},
		{header + `spec: {"\e[2J": 1}`, `spec."\x1b[2J" (line 4)`},
		{header + manyKeys.String(), "and 50 more problems"},
		{header + laughs, "aliases"},
		{header + echoes, "aliases"},
		{header + "spec: &spec {globalPolicy: *spec}", "aliases"},
		{clean + strings.Repeat("#", yamlfile.MaxSize), "limit of 1 MiB"},
	} {
		resource, err := Read([]byte(c.text))
		assert.ErrorContains(t, err, c.want)
		assert.Nil(t, resource, c.want)
	}
}

func TestSamplesAreValid(t *testing.T) {
	samples, err := filepath.Glob("../../config/samples/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, samples)
	for _, sample := range samples {
		data, err := os.ReadFile(sample)
		require.NoError(t, err)
		_, err = Read(data)
		assert.NoError(t, err, sample)
	}
}
