package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const treeDir = "_build/velero"

// fork is the repository at root: its series, and the tree made from it.
type fork struct {
	root     string
	upstream upstream
	out      io.Writer
}

func (f fork) tree() repo { return repo(filepath.Join(f.root, treeDir)) }

// prepare makes the tree hold the pinned release with the series applied.
func (f fork) prepare() error {
	pinned, err := f.upstream.fetch("")
	if err != nil {
		return err
	}
	series, err := f.series()
	if err != nil {
		return err
	}
	if inputs := fingerprint(pinned, series); f.tree().stamp().inputs != inputs {
		if err := f.refuseUnsavedWork(); err != nil {
			return fmt.Errorf("go.mod or patches/ changed, but %w", err)
		}
		if err := f.rebuild(pinned, series); err != nil {
			return err
		}
	}
	return writeWorkspace(filepath.Join(f.root, "go.work"), f.root, "./"+treeDir)
}

// rebuild works beside the tree, so that a failure leaves the old one whole.
func (f fork) rebuild(pinned release, series []patch) error {
	fmt.Fprintf(f.out, "Applying %d patches to Velero %s in %s\n", len(series), pinned.Version, treeDir)
	next := f.tree() + ".new"
	if err := os.RemoveAll(string(next)); err != nil {
		return err
	}
	if err := next.create(pinned); err != nil {
		return err
	}
	for _, p := range series {
		if err := p.applyTo(next); err != nil {
			return fmt.Errorf("patches/%s does not apply to Velero %s: %w", p.name, pinned.Version, err)
		}
	}
	if err := next.writeStamp(fingerprint(pinned, series)); err != nil {
		return err
	}
	if err := os.RemoveAll(string(f.tree())); err != nil {
		return err
	}
	return os.Rename(string(next), string(f.tree()))
}

// create makes a repository whose one commit, tagged base, is the release.
func (r repo) create(from release) error {
	entries, err := os.ReadDir(from.Dir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(r), 0o755); err != nil {
		return err
	}
	add := []string{"--git-dir", filepath.Join(string(r), ".git"), "--work-tree", ".", "add", "--force", "--"}
	for _, entry := range entries {
		// Velero's website is most of its size, and no build reads it.
		if entry.Name() != "site" {
			add = append(add, entry.Name())
		}
	}
	if _, err := r.git("init", "--quiet", "--initial-branch=main"); err != nil {
		return err
	}
	if _, err := repo(from.Dir).git(add...); err != nil {
		return err
	}
	return r.gitAll(
		[]string{"commit", "--quiet", "--message", "Velero " + from.Version},
		[]string{"reset", "--quiet", "--hard"},
		[]string{"tag", "base"},
	)
}

func (f fork) refuseUnsavedWork() error {
	if _, err := os.Stat(string(f.tree())); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	state, err := f.tree().state()
	if err != nil {
		return err
	}
	if state != f.tree().stamp().state {
		return fmt.Errorf("%s holds edits or commits that no patch has. Commit them there and run `make patches`, or move the folder away", treeDir)
	}
	return nil
}

// state changes with every edit, commit, branch and stash in the repository.
func (r repo) state() (string, error) {
	refs, err := r.git("--git-dir=.git", "show-ref", "--head")
	if err != nil {
		return "", err
	}
	edits, err := r.git("status", "--porcelain")
	return refs + edits, err
}

// stamp records what the tree was made from, and how it stood then.
type stamp struct{ inputs, state string }

func (r repo) stampFile() string { return filepath.Join(string(r), ".git", "fork-stamp") }

// stamp returns the zero stamp, which matches nothing, where none can be read.
func (r repo) stamp() stamp {
	text, _ := os.ReadFile(r.stampFile())
	inputs, state, _ := strings.Cut(string(text), "\n")
	return stamp{inputs: inputs, state: state}
}

func (r repo) writeStamp(inputs string) error {
	state, err := r.state()
	if err != nil {
		return err
	}
	return os.WriteFile(r.stampFile(), []byte(inputs+"\n"+state), 0o644)
}

func fingerprint(pinned release, series []patch) string {
	hash := sha256.New()
	fmt.Fprintln(hash, pinned.Version)
	for _, p := range series {
		hash.Write(p.text)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

var goDirective = regexp.MustCompile(`(?m)^go \S+`)

// writeWorkspace writes a go.work that builds the module at root against a tree.
func writeWorkspace(file, root, tree string) error {
	goMod, err := os.ReadFile(filepath.Join(root, "go.mod"))
	if err != nil {
		return err
	}
	module, err := filepath.Rel(filepath.Dir(file), root)
	if err != nil {
		return err
	}
	return os.WriteFile(file, fmt.Appendf(nil, "%s\n\nuse (\n\t%s\n\t%s\n)\n", goDirective.Find(goMod), module, tree), 0o644)
}
