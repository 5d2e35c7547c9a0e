package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/velero-policies/velero-policies/test/archives"
)

const keepOneCheckpoint = "apiVersion: criu.org/v1\nkind: CheckpointRestoreOperator\nspec:\n  globalPolicy: {maxCheckpointsPerContainer: 1}\n"

func twoCheckpoints(t *testing.T) string {
	dir := t.TempDir()
	newest := archives.Archive{Namespace: "shop", Pod: "web", Container: "app", Time: time.Date(2025, 3, 2, 8, 0, 0, 0, time.UTC), Size: 5 << 20}
	require.NoError(t, archives.Write(dir, newest.Series(2, 24*time.Hour)...))
	return dir
}

func runPrune(policy string, args ...string) (string, error) {
	var out bytes.Buffer
	cmd := newPruneCommand()
	cmd.SetIn(strings.NewReader(policy))
	cmd.SetOut(&out)
	cmd.SetArgs(args)
	err := cmd.Execute()
	return out.String(), err
}

func assertFileCount(t *testing.T, dir string, want int) {
	t.Helper()
	left, err := archives.List(dir)
	require.NoError(t, err)
	assert.Len(t, left, want)
}

func TestPruneListsEachFileWithItsVerdict(t *testing.T) {
	dir := twoCheckpoints(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "odd\x1b[2J\nname"), []byte("text"), 0o600))
	const table = `FILE                                              SIZE     VERDICT  POLICY        REASON
checkpoint-web_shop-app-2025-03-01T08:00:00Z.tar  5.0 MiB  delete   globalPolicy  container shop/web/app is over maxCheckpointsPerContainer of 1
checkpoint-web_shop-app-2025-03-02T08:00:00Z.tar  5.0 MiB  keep     globalPolicy  within the limits
odd\x1b[2J\nname                                  4 B      ignore   -             not named checkpoint-*.tar

`
	out, err := runPrune(keepOneCheckpoint, "--dir", dir, "-f", "-", "--dry-run")
	require.NoError(t, err)
	assert.Equal(t, table+"Dry run: would delete 1 (5.0 MiB), keep 1 (5.0 MiB), ignore 1 (4 B).\n", out)
	assertFileCount(t, dir, 3)

	out, err = runPrune(keepOneCheckpoint, "--dir", dir, "-f", "-")
	require.NoError(t, err)
	assert.Equal(t, table+"Deleted 1 (5.0 MiB), kept 1 (5.0 MiB), ignored 1 (4 B).\n", out)
	assertFileCount(t, dir, 2)
}

func TestPruneWritesJSON(t *testing.T) {
	dir := twoCheckpoints(t)
	out, err := runPrune(keepOneCheckpoint, "--dir", dir, "-f", "-", "-o", "json")
	require.NoError(t, err)
	const common = `"policy": "globalPolicy", "namespace": "shop", "pod": "web", "container": "app", "bytes": 5242880`
	assert.JSONEq(t, `{"directory": `+strconv.Quote(dir)+`, "dryRun": false, "files": [
		{"name": "checkpoint-web_shop-app-2025-03-01T08:00:00Z.tar", "time": "2025-03-01T08:00:00Z", `+common+`, "verdict": "delete",
		 "rule": "maxCheckpointsPerContainer", "reason": "container shop/web/app is over maxCheckpointsPerContainer of 1"},
		{"name": "checkpoint-web_shop-app-2025-03-02T08:00:00Z.tar", "time": "2025-03-02T08:00:00Z", `+common+`, "verdict": "keep",
		 "reason": "within the limits"}]}`, out)
}

func TestPruneDeletesNothingOnBadInput(t *testing.T) {
	dir := twoCheckpoints(t)
	for _, c := range []struct {
		policy string
		args   []string
		want   string
	}{
		{strings.Replace(keepOneCheckpoint, "maxCheckpointsPerContainer: 1", "maxCheckpointSize: 6", 1), nil, "did you mean 6Mi?"},
		{keepOneCheckpoint + "  dry-run: true\n", nil, "did you mean dryRun?"},
		{keepOneCheckpoint, []string{"-o", "yaml"}, "must be table or json"},
		{keepOneCheckpoint, []string{"--dry-run", "false"}, "unknown command"},
		{keepOneCheckpoint, []string{"--dir", ""}, "name the folder with --dir"},
		{keepOneCheckpoint, []string{"--dir", filepath.Join(dir, "absent")}, "absent: no such file"},
		{keepOneCheckpoint, []string{"-f", filepath.Join(dir, "absent.yaml")}, "absent.yaml: no such file"},
	} {
		_, err := runPrune(c.policy, append([]string{"--dir", dir, "-f", "-"}, c.args...)...)
		require.ErrorContains(t, err, c.want)
		assertFileCount(t, dir, 2)
	}
}
