package store

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/velero-policies/velero-policies/test/archives"
)

func folderWith(t *testing.T, all ...archives.Archive) *Folder {
	dir := t.TempDir()
	require.NoError(t, archives.Write(dir, all...))
	folder, err := NewFolder(dir, dir)
	require.NoError(t, err)
	return folder
}

func (f *Folder) at(name string) string { return filepath.Join(f.Path(), name) }

func scan(t *testing.T, folder *Folder) Listing {
	listing, err := folder.Scan()
	require.NoError(t, err)
	return listing
}

func TestListsWhatIsNoArchiveAsIgnored(t *testing.T) {
	folder := folderWith(t, web)
	for name, data := range map[string][]byte{
		web.Name() + ".keep":                       nil,
		"checkpoint-other.tar.keep.tmp":            nil,
		web.Name() + ".gz":                         gzipped(t, bytesOf(t, web)),
		"evidence.tar":                             bytesOf(t, web),
		"checkpoint-a_b-c-2025-13-01T00:00:00.tar": bytesOf(t, web),
	} {
		require.NoError(t, os.WriteFile(folder.at(name), data, 0o600))
	}
	require.NoError(t, os.Mkdir(folder.at("checkpoint-folder.tar"), 0o700))
	require.NoError(t, os.Symlink(web.Name(), folder.at("checkpoint-link.tar")))

	listing := scan(t, folder)
	require.Len(t, listing.Archives, 1)
	assert.True(t, listing.Archives[0].Pinned)
	reasons := map[string]string{}
	for _, ignored := range listing.Ignored {
		reasons[ignored.Name] = ignored.Reason
	}
	assert.Equal(t, map[string]string{
		web.Name() + ".gz": "an archive that was compressed or renamed",
		"evidence.tar":     "not named checkpoint-*.tar",
		"checkpoint-a_b-c-2025-13-01T00:00:00.tar": "the time in its name does not exist",
		"checkpoint-folder.tar":                    "a folder",
		"checkpoint-link.tar":                      "a symbolic link",
	}, reasons)
	assert.ErrorIs(t, folder.Remove("evidence.tar"), ErrSpared)
}

func TestTakesTheTimeFromTheName(t *testing.T) {
	modified := time.Unix(1e9, 0)
	for suffix, want := range map[string]time.Time{
		"2025-03-01T12:00:00Z":        web.Time,
		"2025-03-01T14:00:00+02:00":   web.Time,
		"2025-03-01T07:00:00-05:00":   web.Time,
		"2025-03-01T12:00:00.5Z":      web.Time.Add(time.Second / 2),
		"2025-03-01T12:00:00Z (copy)": web.Time,
		"2025-03-01T12:00:00":         time.Date(2025, 3, 1, 12, 0, 0, 0, time.Local),
		"latest":                      modified,
	} {
		got, err := takenAt("checkpoint-report-2020-01-01_shop-app-"+suffix+".tar", modified)
		require.NoError(t, err, suffix)
		assert.WithinDuration(t, want, got, 0, suffix)
	}
}

type counting struct {
	io.ReaderAt
	read int
}

func (c *counting) ReadAt(p []byte, offset int64) (int, error) {
	c.read += len(p)
	return c.ReaderAt.ReadAt(p, offset)
}

func TestReadsUnder64KiBOfALargeArchive(t *testing.T) {
	for name, runtime := range runtimes {
		large := web
		large.Runtime, large.Size = runtime, 50<<20
		file, err := os.Open(folderWith(t, large).at(large.Name()))
		require.NoError(t, err)
		counter := &counting{ReaderAt: file}
		found, err := inspect(counter, large.Size)
		require.NoError(t, err)
		require.NoError(t, file.Close())
		assert.True(t, found.complete, name)
		assert.Less(t, counter.read, 64<<10, name)
	}
}

func TestReadsAnArchiveAgainOnlyWhenItHasChanged(t *testing.T) {
	unfinished := web
	unfinished.Cut = archives.InPages
	folder := folderWith(t, unfinished)
	assert.False(t, scan(t, folder).Archives[0].Complete)

	first := folder.seen[web.Name()]
	scan(t, folder)
	assert.Same(t, first, folder.seen[web.Name()])

	require.NoError(t, archives.Write(folder.Path(), web))
	assert.Equal(t, webOwner, scan(t, folder).Archives[0].Owner)

	require.NoError(t, os.Remove(folder.at(web.Name())))
	assert.Empty(t, scan(t, folder).Archives)
	assert.Empty(t, folder.seen)
}

func TestSparesAnArchiveThatIsNotAsItWasScanned(t *testing.T) {
	for name, change := range map[string]func(path string) error{
		"pinned":                      func(path string) error { return os.WriteFile(path+".keep", nil, 0o600) },
		"pinned by a link to nothing": func(path string) error { return os.Symlink("nothing", path+".keep") },
		"touched":                     func(path string) error { return os.Chtimes(path, time.Time{}, time.Now().Add(time.Second)) },
		"being written again":         func(path string) error { return os.Truncate(path, 4096) },
		"replaced by its like": func(path string) error {
			info, err := os.Stat(path)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(path+".new", bytesOf(t, web), 0o600))
			require.NoError(t, os.Chtimes(path+".new", time.Time{}, info.ModTime()))
			return os.Rename(path+".new", path)
		},
	} {
		folder := folderWith(t, web)
		scan(t, folder)
		require.NoError(t, change(folder.at(web.Name())), name)
		require.ErrorIs(t, folder.Remove(web.Name()), ErrSpared, name)
		assert.FileExists(t, folder.at(web.Name()), name)
	}
}

func TestRemovesAnArchiveWhoseNameLeavesNoRoomForAPin(t *testing.T) {
	long := web
	long.Pod += strings.Repeat("x", 255-len(web.Name()))
	folder := folderWith(t, long)
	scan(t, folder)
	require.NoError(t, folder.Remove(long.Name()))
	assert.NoFileExists(t, folder.at(long.Name()))
}

func TestStaysWithinItsRoot(t *testing.T) {
	outside, root := folderWith(t, web).Path(), t.TempDir()
	for _, dir := range []string{outside, root + "-sibling", filepath.Dir(root), root + "/../elsewhere"} {
		_, err := NewFolder(root, dir)
		require.ErrorContains(t, err, "does not lie within", dir)
	}

	require.NoError(t, archives.Write(filepath.Join(root, "real", "team"), web))
	require.NoError(t, os.Symlink(outside, filepath.Join(root, "out")))
	require.NoError(t, os.Symlink("real", filepath.Join(root, "alias")))
	for dir, want := range map[string]string{"out": "is a symbolic link", "alias/team": "is a symbolic link", "absent": "no such file"} {
		folder, err := NewFolder(root, filepath.Join(root, dir))
		require.NoError(t, err)
		_, err = folder.Scan()
		require.ErrorContains(t, err, want, dir)
	}
}

func TestWatchesAFolderThatComesLater(t *testing.T) {
	dir, changes := filepath.Join(t.TempDir(), "checkpoints"), make(chan struct{}, 100)
	watcher := NewWatcher(func() { changes <- struct{}{} })
	defer watcher.Close()
	require.ErrorIs(t, watcher.Follow(dir), fs.ErrNotExist)

	require.NoError(t, os.Mkdir(dir, 0o700))
	require.NoError(t, watcher.Follow(dir))
	require.NoError(t, archives.Write(dir, web))
	select {
	case <-changes:
	case <-time.After(time.Minute):
		t.Fatal("no change was reported")
	}
}
