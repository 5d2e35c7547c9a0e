package store

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/velero-policies/velero-policies/internal/retention"
	"github.com/velero-policies/velero-policies/test/archives"
)

var (
	web      = archives.Archive{Namespace: "prod-eu", Pod: "web-0", Container: "app", Time: time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)}
	webOwner = retention.Owner{Namespace: "prod-eu", Pod: "web-0", Container: "app"}
	runtimes = map[string]archives.Runtime{"containerd": archives.Containerd, "CRI-O": archives.CRIO, "CRI-O labels": archives.CRIOLabels}
)

const webSpec = `{"annotations": {"io.kubernetes.pod.namespace": "prod-eu", "io.kubernetes.pod.name": "web-0", "io.kubernetes.container.name": "app"}}`

func bytesOf(t testing.TB, archive archives.Archive) []byte {
	dir := t.TempDir()
	require.NoError(t, archives.Write(dir, archive))
	data, err := os.ReadFile(filepath.Join(dir, archive.Name()))
	require.NoError(t, err)
	return data
}

// tarOf takes names and bodies in turn.
func tarOf(t testing.TB, entries ...string) []byte {
	var buffer bytes.Buffer
	writer := tar.NewWriter(&buffer)
	for i := 0; i < len(entries); i += 2 {
		require.NoError(t, writer.WriteHeader(&tar.Header{Name: entries[i], Size: int64(len(entries[i+1]))}))
		_, err := io.WriteString(writer, entries[i+1])
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return buffer.Bytes()
}

func gzipped(t testing.TB, data []byte) []byte {
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	_, err := writer.Write(data)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return buffer.Bytes()
}

func inspectBytes(data []byte) (contents, error) {
	return inspect(bytes.NewReader(data), int64(len(data)))
}

func TestIdentifiesEachLayout(t *testing.T) {
	for name, runtime := range runtimes {
		for _, prefix := range []string{"", "./"} {
			archive := web
			archive.Runtime, archive.EntryPrefix = runtime, prefix
			found, err := inspectBytes(bytesOf(t, archive))
			require.NoError(t, err, name)
			assert.Equal(t, contents{owner: webOwner, complete: true}, found, "%s with prefix %q", name, prefix)
		}
	}
}

func TestAcceptsPaddingAfterTheEndMarker(t *testing.T) {
	found, err := inspectBytes(append(bytesOf(t, web), make([]byte, 9216)...))
	require.NoError(t, err)
	assert.True(t, found.complete)
}

func TestAnArchiveCutAnywhereIsIncomplete(t *testing.T) {
	for name, runtime := range runtimes {
		archive := web
		archive.Runtime = runtime
		data := bytesOf(t, archive)
		for block := 512; block < len(data); block += 512 {
			for _, length := range []int{block, block + 1, block + 200, block + 511} {
				found, err := inspectBytes(data[:length])
				require.NoError(t, err, "%s cut at %d", name, length)
				require.Equal(t, contents{}, found, "%s cut at %d", name, length)
			}
		}
	}
}

func TestSaysWhyAFileIsNoCheckpoint(t *testing.T) {
	damaged := bytesOf(t, web)
	copy(damaged[512:], "XXXX")
	holed := bytesOf(t, web)
	clear(holed[512:1024])
	withAnnotations := func(more string) []byte {
		return tarOf(t, specEntry, strings.Replace(webSpec, `"}}`, `", `+more+`}}`, 1))
	}
	for _, c := range []struct {
		data []byte
		want string
	}{
		{[]byte("notes\n"), "not a tar archive"},
		{bytes.Repeat([]byte("notes\n"), 1000), "not a tar archive"},
		{make([]byte, 4096), "one with no entry"},
		{gzipped(t, bytesOf(t, web)), "compressed with gzip"},
		{damaged, "damaged after entry 1"},
		{holed, "damaged after entry 1"},
		{tarOf(t, "photo.jpg", "pixels")[:1024], "holds nothing that a runtime writes"},
		{tarOf(t, "checkpoint/pages-1.img", ""), "has no spec.dump"},
		{tarOf(t, "checkpoint/spec.dump", webSpec), "has no spec.dump"},
		{tarOf(t, specEntry, webSpec, "./"+specEntry, webSpec), "two entries named spec.dump"},
		{tarOf(t, specEntry, ""), "not a runtime spec"},
		{tarOf(t, specEntry, `{"annotations": []}`), "not a runtime spec"},
		{tarOf(t, specEntry, `{"annotations": {"io.kubernetes.pod.name": "web-0"}}`), "does not name a namespace"},
		{tarOf(t, specEntry, strings.Replace(webSpec, "web-0", "../web", 1)), "a name that Kubernetes does not allow"},
		{withAnnotations(`"io.kubernetes.cri-o.Labels": "{"`), "labels in its spec.dump cannot be read"},
		{
			withAnnotations(`"io.kubernetes.cri.sandbox-namespace": "bank", "io.kubernetes.cri.sandbox-name": "db", "io.kubernetes.cri.container-name": "pg"`),
			"names both container prod-eu/web-0/app and container bank/db/pg",
		},
	} {
		found, err := inspectBytes(c.data)
		assert.ErrorContains(t, err, c.want)
		assert.Equal(t, contents{}, found, c.want)
	}
}

// repeating is a file of any length that holds one piece over and over.
type repeating struct {
	piece []byte
	read  int
}

func (r *repeating) ReadAt(p []byte, offset int64) (int, error) {
	for n := 0; n < len(p); {
		n += copy(p[n:], r.piece[(int(offset)+n)%len(r.piece):])
	}
	r.read += len(p)
	return len(p), nil
}

func TestStopsAtItsLimits(t *testing.T) {
	const terabyte = 1 << 40
	t.Run("entries", func(t *testing.T) {
		file := &repeating{piece: tarOf(t, "checkpoint/core.img", "")[:512]}
		_, err := inspect(file, terabyte)
		assert.ErrorContains(t, err, "more entries than the limit of 100000")
		assert.Equal(t, (maxEntries+1)*512, file.read)
	})
	t.Run("spec.dump", func(t *testing.T) {
		var header bytes.Buffer
		require.NoError(t, tar.NewWriter(&header).WriteHeader(&tar.Header{Name: specEntry, Size: maxSpecSize + 1}))
		file := &repeating{piece: header.Bytes()}
		_, err := inspect(file, terabyte)
		assert.ErrorContains(t, err, "larger than the limit of 16 MiB")
		assert.Equal(t, 512, file.read)

		found, err := inspectBytes(tarOf(t, specEntry, webSpec+strings.Repeat(" ", maxSpecSize-len(webSpec))))
		require.NoError(t, err)
		assert.Equal(t, webOwner, found.owner)
	})
	t.Run("extended headers", func(t *testing.T) {
		longName := tarOf(t, strings.Repeat("n", 1<<19), "")
		_, err := inspect(&repeating{piece: longName[:len(longName)-3*512]}, terabyte)
		assert.ErrorContains(t, err, "headers are larger than the limit of 256 MiB")
	})
}

// failingAfter is a disk with a bad sector.
type failingAfter struct {
	data []byte
	good int64
}

func (f failingAfter) ReadAt(p []byte, offset int64) (int, error) {
	if offset >= f.good {
		return 0, fmt.Errorf("sector %d: %w", offset/512, syscall.EIO)
	}
	return bytes.NewReader(f.data).ReadAt(p, offset)
}

func TestAFailedReadIsNotTakenForACut(t *testing.T) {
	data := bytesOf(t, web)
	_, err := inspect(failingAfter{data, 4096}, int64(len(data)))
	assert.ErrorAs(t, err, &readError{})
	assert.ErrorIs(t, err, syscall.EIO)
}

func FuzzInspect(f *testing.F) {
	for _, runtime := range runtimes {
		for _, cut := range []archives.Cut{archives.Whole, archives.InPages, archives.BetweenEntries, archives.BeforeMarker} {
			archive := web
			archive.Runtime, archive.Cut = runtime, cut
			f.Add(bytesOf(f, archive))
		}
	}
	f.Add([]byte{})
	f.Add(tarOf(f, specEntry, webSpec))
	f.Add(tarOf(f, "checkpoint/"+strings.Repeat("é", 80), "extended header", "./"+specEntry, webSpec))
	f.Add(gzipped(f, tarOf(f, specEntry, webSpec)))

	f.Fuzz(func(t *testing.T, data []byte) {
		found, err := inspectBytes(data)
		if !found.complete {
			require.Equal(t, contents{}, found)
			return
		}
		require.NoError(t, err)
		require.True(t, isKubernetesName(found.owner), "%q", found.owner)
		require.True(t, bytes.Contains(data, make([]byte, 1024)), "complete without an end marker")
	})
}
