// Package archives writes checkpoint archives as CRI-O and containerd lay them
// out, for machines where CRIU cannot run. Memory pages are holes in the file,
// so a large archive costs neither time nor disk.
package archives

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// Runtime is the container runtime whose layout an archive has.
type Runtime int

// The layouts.
const (
	Containerd Runtime = iota
	CRIO
	// CRIOLabels is CRI-O with the identity only inside the io.kubernetes.cri-o.Labels annotation.
	CRIOLabels
)

// Cut is the place where the writing of an archive stopped.
type Cut int

// The places.
const (
	// Whole is an archive that was written to its end.
	Whole Cut = iota
	// InPages stops in the middle of the memory pages, before spec.dump.
	InPages
	// BetweenEntries stops just after rootfs-diff.tar, so that the file ends in that inner archive's end marker.
	BetweenEntries
	// BeforeMarker holds every entry and lacks only the end marker.
	BeforeMarker
)

// Archive describes one checkpoint.
type Archive struct {
	Namespace, Pod, Container string
	// Time goes into the file's name. The modification time is the time of writing.
	Time    time.Time
	Runtime Runtime
	// Size is the length of the whole file, rounded down to 512 bytes. It is never less than about 30 KiB.
	Size int64
	Cut  Cut
	// EntryPrefix, such as "./", goes before the name of each entry.
	EntryPrefix string
}

// Name is the name that the kubelet gives the archive.
func (a Archive) Name() string {
	return fmt.Sprintf("checkpoint-%s_%s-%s-%s.tar", a.Pod, a.Namespace, a.Container, a.Time.Format(time.RFC3339))
}

// Series returns n copies of the archive, one step apart and oldest first. The last has the archive's own time.
func (a Archive) Series(n int, step time.Duration) []Archive {
	series := make([]Archive, n)
	for i := range series {
		series[i] = a
		series[i].Time = a.Time.Add(-time.Duration(n-1-i) * step)
	}
	return series
}

// Write writes the archives into dir, each in place under its final name as the runtimes do.
func Write(dir string, archives ...Archive) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, archive := range archives {
		file, err := os.OpenFile(filepath.Join(dir, archive.Name()), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
		if err := errors.Join(archive.write(file), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Names returns the archives' file names, in the same order.
func Names(archives ...Archive) []string {
	names := make([]string, len(archives))
	for i, archive := range archives {
		names[i] = archive.Name()
	}
	return names
}

// List returns the sorted names of all that is in dir.
func List(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

const block = 512

func padded(size int64) int64 { return (size + block - 1) / block * block }

func (a Archive) write(file *os.File) error {
	entries := a.entries()
	rest := int64(2 * block)
	for _, e := range entries {
		rest += block + padded(int64(len(e.body)))
	}
	pages := max((a.Size-rest)/block*block, 2*block)

	var end int64
	for _, e := range entries {
		header := &tar.Header{Name: a.EntryPrefix + e.name, Mode: 0o600, Size: int64(len(e.body)), Format: tar.FormatGNU}
		if e.name == pagesEntry {
			header.Size = pages
		}
		// A writer for each entry, since one writer would insist on being given the pages.
		writer := tar.NewWriter(io.NewOffsetWriter(file, end))
		if err := writer.WriteHeader(header); err != nil {
			return err
		}
		if _, err := writer.Write(e.body); err != nil {
			return err
		}
		if a.Cut == InPages && e.name == pagesEntry {
			return file.Truncate(end + block + pages/2)
		}
		end += block + padded(header.Size)
		if a.Cut == BetweenEntries && e.name == rootfsEntry {
			return file.Truncate(end)
		}
	}
	if a.Cut == BeforeMarker {
		return file.Truncate(end)
	}
	return file.Truncate(end + 2*block)
}
