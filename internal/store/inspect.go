package store

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/velero-policies/velero-policies/internal/retention"
)

// Limits on one archive, all far above what a runtime writes.
const (
	// maxSpecSize allows for the 6 MiB of arguments and environment that Linux lets a process start with.
	maxSpecSize = 16 << 20
	// maxEntries allows for CRIU's one image a thread.
	maxEntries = 100_000
	// maxRead bounds a chain of extended headers, which count as no entry.
	maxRead = 256 << 20
)

const specEntry = "spec.dump"

// runtimeEntries are the top-level entries that a runtime writes. A file that
// is cut short before spec.dump has only these to show that it is a checkpoint.
var runtimeEntries = []string{"checkpoint", "stats-dump", "dump.log", "config.dump", specEntry, "bind.mounts", "rootfs-diff.tar"}

var compressions = []struct{ name, magic string }{
	{"gzip", "\x1f\x8b"}, {"zstd", "\x28\xb5\x2f\xfd"}, {"xz", "\xfd7zXZ"}, {"bzip2", "BZh"}, {"lz4", "\x04\x22\x4d\x18"},
}

// contents is what reading an archive tells.
type contents struct {
	owner    retention.Owner
	complete bool
}

// readError is a failure of the disk rather than of the archive, so it is worth another try.
type readError struct{ cause error }

func (e readError) Error() string { return "cannot be read: " + e.cause.Error() }
func (e readError) Unwrap() error { return e.cause }

// unreadable drops the path from an error, since whoever reports it names the file.
func unreadable(err error) error {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	return readError{err}
}

// inspect reads an archive's headers and its spec.dump, and seeks past all else.
// An error says why the file is not known to be a checkpoint, whole or cut short.
func inspect(file io.ReaderAt, size int64) (contents, error) {
	if size == 0 {
		// This is all that a runtime can write to a full disk.
		return contents{}, nil
	}
	source := &meter{SectionReader: io.NewSectionReader(file, 0, size)}
	walked, err := walk(tar.NewReader(source))
	// archive/tar gives io.EOF both for the end marker and for a file cut between
	// two entries. Only in the second case has it asked for more than there is.
	cut := source.ranOut && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF))
	switch {
	case source.failure != nil:
		return contents{}, source.failure
	case walked.entries == 0:
		return contents{}, notATar(file)
	case cut && walked.isCheckpoint:
		return contents{}, nil
	case cut:
		return contents{}, errors.New("cut short, and holds nothing that a runtime writes")
	case errors.Is(err, tar.ErrHeader):
		return contents{}, fmt.Errorf("damaged after entry %d", walked.entries)
	case !errors.Is(err, io.EOF):
		return contents{}, err
	case walked.spec == nil:
		return contents{}, errors.New("has no " + specEntry)
	}
	owner, err := identify(walked.spec)
	return contents{owner: owner, complete: err == nil}, err
}

type walked struct {
	entries      int
	isCheckpoint bool
	spec         []byte
}

// walk always ends in an error, at best io.EOF.
func walk(archive *tar.Reader) (w walked, err error) {
	for {
		header, err := archive.Next()
		if err != nil {
			return w, err
		}
		if w.entries++; w.entries > maxEntries {
			return w, fmt.Errorf("has more entries than the limit of %d", maxEntries)
		}
		name := path.Clean(header.Name)
		top, _, _ := strings.Cut(name, "/")
		w.isCheckpoint = w.isCheckpoint || slices.Contains(runtimeEntries, top)
		switch {
		case name != specEntry:
			continue
		case w.spec != nil:
			return w, errors.New("has two entries named " + specEntry)
		case header.Size > maxSpecSize:
			return w, fmt.Errorf("its %s is larger than the limit of %d MiB", specEntry, maxSpecSize>>20)
		}
		if w.spec, err = io.ReadAll(archive); err != nil {
			return w, err
		}
	}
}

func notATar(file io.ReaderAt) error {
	start := make([]byte, 8)
	n, _ := file.ReadAt(start, 0) // What cannot be read matches no magic number.
	for _, compression := range compressions {
		if bytes.HasPrefix(start[:n], []byte(compression.magic)) {
			return fmt.Errorf("compressed with %s", compression.name)
		}
	}
	return errors.New("not a tar archive, or one with no entry")
}

// meter notes how reading went. It can seek, which lets archive/tar skip entry bodies.
type meter struct {
	*io.SectionReader
	total   int
	ranOut  bool
	failure error
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.SectionReader.Read(p)
	m.total += n
	m.ranOut = m.ranOut || n < len(p)
	if err != nil && !errors.Is(err, io.EOF) {
		m.failure = unreadable(err)
	} else if m.total > maxRead {
		m.failure = fmt.Errorf("its headers are larger than the limit of %d MiB", maxRead>>20)
	}
	if m.failure != nil {
		return 0, m.failure
	}
	return n, err
}
