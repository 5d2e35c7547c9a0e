package jobplan

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"

	"github.com/velero-policies/velero-policies/internal/jobpolicy"
)

const jobFile = "resources/jobs.batch/namespaces/shop/etl.json"

func gzipped(t *testing.T, data []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, err := writer.Write(data)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return out.Bytes()
}

func archiveOf(t *testing.T, files map[string]string) []byte {
	t.Helper()
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		require.NoError(t, writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name]))}))
		_, err := writer.Write([]byte(files[name]))
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return gzipped(t, out.Bytes())
}

func plan(archive []byte) ([]Row, error) {
	return Make(bytes.NewReader(archive), &velerov1api.RestoreSpec{}, nil, &jobpolicy.Decider{})
}

func TestPlanListsEachJobOnceAndOnlyPodsWithoutTheirJob(t *testing.T) {
	const job = `{"metadata": {"name": "etl", "namespace": "shop"}}`
	pod := func(job, phase string) string {
		return `{"metadata": {"name": "` + job + `-x", "ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "name": "` + job +
			`", "controller": true}]}, "status": {"phase": "` + phase + `"}}`
	}
	rows, err := plan(archiveOf(t, map[string]string{
		"./metadata/version": "1.1.0",
		jobFile:              job,
		"resources/jobs.batch/v1-preferredversion/namespaces/shop/etl.json": job,
		"resources/pods/namespaces/shop/etl-x.json":                         pod("etl", "Running"),
		"resources/pods/namespaces/shop/gone-x.json":                        pod("gone", "Running"),
		"resources/pods/namespaces/shop/ended-x.json":                       pod("ended", "Failed"),
	}))
	require.NoError(t, err)
	var got []string
	for _, row := range rows {
		got = append(got, row.Kind+" "+row.Name+" "+string(row.Action))
	}
	assert.Equal(t, []string{"Job etl restore-paused", "Pod gone-x skip"}, got)
}

func TestPlanNamesWhyAFileIsNoBackup(t *testing.T) {
	withJob := func(text string) []byte {
		return archiveOf(t, map[string]string{"metadata/version": "1.1.0", jobFile: text})
	}
	whole := withJob("{}")
	wrongSum := slices.Clone(whole)
	wrongSum[len(wrongSum)-6]++

	for _, test := range []struct {
		archive []byte
		want    string
	}{
		{nil, "not gzip-compressed"},
		{[]byte("apiVersion: velero.io/v1"), "not gzip-compressed"},
		{gzipped(t, []byte("a restore's log")), "holds no tar archive"},
		{archiveOf(t, map[string]string{"../README": "hello"}), "no metadata/version"},
		{whole[:len(whole)-20], "damaged"},
		{wrongSum, "invalid checksum"},
		{withJob("{"), `damaged: "` + jobFile},
		{withJob(strings.Repeat(" ", maxObjectSize+1)), "over the limit of 16 MiB"},
	} {
		_, err := plan(test.archive)
		require.ErrorContains(t, err, test.want)
	}
}
