package harness

import (
	"os"
	"path/filepath"
)

// Root returns the root of the repository that holds the working directory.
func Root() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}

// Ours returns the path of the binary that `make build` writes.
func Ours() string { return filepath.Join(Root(), "bin", "velero") }

// Stock returns the path of the unpatched Velero that `make stock` builds.
func Stock() string { return Program("stock/velero") }

// Program returns the path of a program that `make programs` provides.
func Program(name string) string { return filepath.Join(Root(), "_build", "programs", name) }
