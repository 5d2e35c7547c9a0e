// Package store reads, watches and deletes from a folder of checkpoint archives.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/velero-policies/velero-policies/internal/retention"
)

// Folder is one folder of archives. It holds nothing open between calls, so the
// folder may come, go and be replaced. It is not safe for concurrent use.
type Folder struct {
	root, within string
	// seen is what the last scan found of each archive.
	seen map[string]*reading
}

// reading is what was in a file, valid for as long as the file is unchanged.
type reading struct {
	info fs.FileInfo
	contents
	err error
}

// NewFolder returns the folder dir, which must lie within root. Nothing outside root is ever opened.
func NewFolder(root, dir string) (*Folder, error) {
	within, err := filepath.Rel(root, dir)
	if err != nil || !filepath.IsLocal(within) {
		return nil, fmt.Errorf("%q does not lie within %q", dir, root)
	}
	return &Folder{root: root, within: within}, nil
}

// Path is where the folder is.
func (f *Folder) Path() string { return filepath.Join(f.root, f.within) }

// open follows no link below the root, since two resources could otherwise govern one folder under two names.
func (f *Folder) open() (*os.Root, error) {
	root, err := os.OpenRoot(f.root)
	if err != nil || f.within == "." {
		return root, err
	}
	defer root.Close()
	for dir := f.within; dir != "."; dir = filepath.Dir(dir) {
		if info, err := root.Lstat(dir); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return nil, fmt.Errorf("%q is a symbolic link", filepath.Join(f.root, dir))
		}
	}
	return root.OpenRoot(f.within)
}

// Ignored is a file that no rule applies to.
type Ignored struct {
	Name   string
	Size   int64
	Reason string
}

// Listing is all that a folder holds but the pins, in order of name.
type Listing struct {
	Archives []retention.Archive
	Ignored  []Ignored
}

// Scan lists the folder, and opens only the archives that are new or have changed.
func (f *Folder) Scan() (Listing, error) {
	root, err := f.open()
	if err != nil {
		return Listing{}, err
	}
	defer root.Close()
	names, err := sortedNames(root)
	if err != nil {
		return Listing{}, err
	}

	listing := Listing{Archives: make([]retention.Archive, 0, len(names))}
	seen := make(map[string]*reading, len(names))
	for _, name := range names {
		if isPin(name) {
			continue
		}
		r := f.read(root, name)
		if errors.Is(r.err, fs.ErrNotExist) {
			continue
		}
		seen[name] = r
		archive, err := r.archive(name)
		if err != nil {
			listing.Ignored = append(listing.Ignored, Ignored{Name: name, Size: archive.Size, Reason: err.Error()})
			continue
		}
		_, archive.Pinned = slices.BinarySearch(names, name+pinSuffix)
		listing.Archives = append(listing.Archives, archive)
	}
	f.seen = seen
	return listing, nil
}

func sortedNames(root *os.Root) ([]string, error) {
	dir, err := root.Open(".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

func (r *reading) archive(name string) (archive retention.Archive, err error) {
	archive = retention.Archive{Name: name, Owner: r.owner, Complete: r.complete}
	if r.info != nil && r.info.Mode().IsRegular() {
		archive.Size, archive.Modified = r.info.Size(), r.info.ModTime()
	}
	if r.err != nil {
		return archive, r.err
	}
	archive.Taken, err = takenAt(name, archive.Modified)
	return archive, err
}

func (f *Folder) read(root *os.Root, name string) *reading {
	info, err := root.Lstat(name)
	if err != nil {
		return &reading{err: unreadable(err)}
	}
	if last := f.seen[name]; last != nil && last.describes(info) && !errors.As(last.err, &readError{}) {
		return last
	}
	r := &reading{info: info}
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		r.err = errors.New("a symbolic link")
	case info.IsDir():
		r.err = errors.New("a folder")
	case !info.Mode().IsRegular():
		r.err = errors.New("not a regular file")
	case !isArchiveName(name):
		r.err = errors.New("not named checkpoint-*.tar")
		if strings.HasPrefix(name, "checkpoint-") && strings.Contains(name, ".tar.") {
			r.err = errors.New("an archive that was compressed or renamed")
		}
	default:
		r.contents, r.err = inspectFile(root, name, info.Size())
	}
	return r
}

// inspectFile reads only as far as the size that was listed. If the file has changed since, the next scan sees it.
func inspectFile(root *os.Root, name string, size int64) (contents, error) {
	// Without O_NONBLOCK, a pipe that took the file's place would block for ever.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return contents{}, unreadable(err)
	}
	defer file.Close()
	return inspect(file, size)
}

func (r *reading) describes(info fs.FileInfo) bool {
	return r.info != nil && os.SameFile(r.info, info) && r.info.Size() == info.Size() && r.info.ModTime().Equal(info.ModTime())
}

// ErrSpared says that an archive is not the one that was scanned any more, so that its verdict is void.
var ErrSpared = errors.New("pinned, changed or removed since it was scanned")

// Remove deletes an archive of the last scan, unless it has been pinned or has changed since.
func (f *Folder) Remove(name string) error {
	scanned := f.seen[name]
	if scanned == nil || scanned.err != nil {
		return ErrSpared
	}
	root, err := f.open()
	if err != nil {
		return err
	}
	defer root.Close()

	switch info, err := root.Lstat(name); {
	case errors.Is(err, fs.ErrNotExist) || err == nil && !scanned.describes(info):
		return ErrSpared
	case err != nil:
		return err
	}
	// A name of the greatest length leaves no room for a pin's suffix.
	switch _, err := root.Lstat(name + pinSuffix); {
	case err == nil:
		return ErrSpared
	case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENAMETOOLONG):
		return err
	}
	return root.Remove(name)
}
