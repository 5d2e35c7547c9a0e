package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnArchiveHoldsTheProgramAndItsNoticesAndMatchesItsChecksum(t *testing.T) {
	r := release{name: "v", main: ".", dir: t.TempDir()}
	require.NoError(t, r.write([]string{runtime.GOOS + "/" + runtime.GOARCH}))

	folder := "v-" + runtime.GOOS + "-" + runtime.GOARCH
	packed, err := os.ReadFile(filepath.Join(r.dir, folder+".tar.gz"))
	require.NoError(t, err)
	checksums, err := os.ReadFile(filepath.Join(r.dir, "SHA256SUMS"))
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(packed), folder), string(checksums))

	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	archive := tar.NewReader(unzipped)
	next := func(name string) *tar.Header {
		header, err := archive.Next()
		require.NoError(t, err)
		require.Equal(t, folder+"/"+name, header.Name)
		return header
	}
	next("")
	next("LICENSES.txt")
	notices, err := io.ReadAll(archive)
	require.NoError(t, err)
	assert.Contains(t, string(notices), "== Go: LICENSE ==")
	assert.Contains(t, string(notices), "velero-policies: NOTICE ==")
	assert.NotZero(t, next("velero").Mode&0o100, "the program is executable")
}

func TestAModuleWithoutALicenceStopsTheRelease(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "license_test.go"), nil, 0o600))
	_, err := noticesIn("example.com/bare v1.0.0", dir)
	require.ErrorContains(t, err, "example.com/bare v1.0.0 has no licence file")
}
