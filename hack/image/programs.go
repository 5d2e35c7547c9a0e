package main

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// programLayer holds dir's content, owned by root and executable by any user, whatever the umask was.
func programLayer(dir, arch string) (v1.Layer, error) {
	machine, ok := machines[arch]
	if !ok {
		return nil, fmt.Errorf("architecture %q is not supported: use amd64 or arm64", arch)
	}

	var entries []entry
	tree := os.DirFS(dir)
	err := fs.WalkDir(tree, ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
			return err
		case d.IsDir():
			entries = append(entries, folder(path, 0o755))
		case d.Type() == fs.ModeSymlink:
			target, err := fs.ReadLink(tree, path)
			if err != nil {
				return err
			}
			entries = append(entries, symlink(path, target))
		default:
			content, err := fs.ReadFile(tree, path)
			if err != nil {
				return err
			}
			if err := checkRunnable(content, machine); err != nil {
				return fmt.Errorf("%s would not run in a linux/%s image: %w", path, arch, err)
			}
			entries = append(entries, file(path, 0o755, content))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s holds no program", dir)
	}
	return layerOf(entries)
}

// checkRunnable catches here what a node would report only as "exec format error" or "no such file".
func checkRunnable(program []byte, machine elf.Machine) error {
	f, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		return errors.New("it is not a Linux program")
	}
	if f.Machine != machine {
		return fmt.Errorf("it was built for %s", f.Machine)
	}
	for _, segment := range f.Progs {
		if segment.Type == elf.PT_INTERP {
			return errors.New("it needs a C library: build it with CGO_ENABLED=0")
		}
	}
	return nil
}
