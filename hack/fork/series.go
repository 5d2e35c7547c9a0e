package main

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// patch is one file of patches/.
type patch struct {
	name string
	text []byte
}

func (f fork) series() ([]patch, error) { return readSeries(filepath.Join(f.root, "patches")) }

func readSeries(dir string) ([]patch, error) {
	files, err := filepath.Glob(filepath.Join(dir, "*.patch"))
	if err != nil {
		return nil, err
	}
	var series []patch
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		series = append(series, patch{name: filepath.Base(file), text: text})
	}
	return series, nil
}

// change is what a patch does to one file.
type change struct {
	file string
	// before is the id of the content that the change was made on.
	before string
	added  []string
}

func (c change) isTest() bool { return strings.HasSuffix(c.file, "_test.go") }

var fileHeader = regexp.MustCompile(`(?m)^diff --git a/(\S+) .*\n(?:.*\n)*?index ([0-9a-f]+)\.\..*\n--- .*\n\+\+\+ .*\n`)

func (p patch) changes() []change {
	text := string(p.text)
	bodies := fileHeader.Split(text, -1)[1:]
	var changes []change
	for i, header := range fileHeader.FindAllStringSubmatch(text, -1) {
		c := change{file: header[1], before: header[2]}
		for line := range strings.Lines(bodies[i]) {
			if added, ok := strings.CutPrefix(line, "+"); ok {
				c.added = append(c.added, added)
			}
		}
		changes = append(changes, c)
	}
	return changes
}

var mailHeader = regexp.MustCompile(`^Author: (.*)\nEmail: (.*)\nSubject: (.*)\nDate: (.*)`)

// applyTo commits the patch. It avoids `git am`, which puts a hunk without
// context at the end of its file.
func (p patch) applyTo(r repo) error {
	// A hunk without context applies anywhere, so make sure that it is the same file.
	for _, c := range p.changes() {
		if isNew := strings.Trim(c.before, "0") == ""; isNew {
			continue
		}
		if id, _ := r.git("rev-parse", "HEAD:"+c.file); id != c.before {
			return fmt.Errorf("it was saved against other content of %s. Restore go.mod and patches/ from git; `make bump` moves to another release", c.file)
		}
	}
	const messageFile, diffFile = ".git/fork-message", ".git/fork-diff"
	info, err := r.gitWithInput(p.text, "mailinfo", messageFile, diffFile)
	if err != nil {
		return err
	}
	header := mailHeader.FindStringSubmatch(info)
	if header == nil {
		return fmt.Errorf("it lacks the header that `make patches` writes")
	}
	body, err := os.ReadFile(filepath.Join(string(r), messageFile))
	if err != nil {
		return err
	}
	return r.gitAll(
		[]string{"apply", "--index", "--unidiff-zero", diffFile},
		[]string{"commit", "--quiet", "--author", header[1] + " <" + header[2] + ">", "--date", header[4], "--message", header[3], "--message", string(body)},
	)
}

// save replaces the files in patches/ with the tree's commits.
func (f fork) save() error {
	pinned, err := f.upstream.fetch("")
	if err != nil {
		return err
	}
	if err := f.tree().readyToSave(pinned); err != nil {
		return err
	}
	fresh := filepath.Join(string(f.tree()), ".git", "fork-patches")
	if err := os.RemoveAll(fresh); err != nil {
		return err
	}
	if _, err := f.tree().git("format-patch", "-U0", "-N", "--zero-commit", "--full-index", "--no-signature", "--no-renames", "-o", fresh, "base"); err != nil {
		return err
	}
	dir := filepath.Join(f.root, "patches")
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.Rename(fresh, dir); err != nil {
		return err
	}
	series, err := f.series()
	if err != nil {
		return err
	}
	fmt.Fprintf(f.out, "Saved %d patches, which add %d lines outside tests\n", len(series), addedLines(series))
	return f.tree().writeStamp(fingerprint(pinned, series))
}

func (r repo) readyToSave(pinned release) error {
	base, err := r.git("--git-dir=.git", "log", "-1", "--format=%s", "base")
	if err != nil {
		return fmt.Errorf("%s is not prepared: run `make tree`", treeDir)
	}
	if base != "Velero "+pinned.Version {
		return fmt.Errorf("%s is based on %s, but go.mod pins %s: run `make tree`", treeDir, base, pinned.Version)
	}
	if r.rebasing() {
		return fmt.Errorf("a rebase is under way in %s: finish it with `git rebase --continue`", treeDir)
	}
	if _, err := r.git("merge-base", "--is-ancestor", "base", "HEAD"); err != nil {
		return fmt.Errorf("%s is between two releases: run `make bump` again", treeDir)
	}
	edits, err := r.git("status", "--porcelain")
	if err == nil && edits != "" {
		err = fmt.Errorf("commit these edits in %s first:\n%s", treeDir, edits)
	}
	return err
}

// addedLines counts the lines that the series adds outside tests.
func addedLines(series []patch) (count int) {
	for _, p := range series {
		for _, c := range p.changes() {
			if !c.isTest() {
				count += len(c.added)
			}
		}
	}
	return count
}

// printPackages lists the Velero packages that the series touches.
func (f fork) printPackages() error {
	series, err := f.series()
	if err != nil {
		return err
	}
	var packages []string
	for _, p := range series {
		for _, c := range p.changes() {
			packages = append(packages, c.goPackage())
		}
	}
	slices.Sort(packages)
	_, err = fmt.Fprintln(f.out, strings.Join(slices.Compact(packages), "\n"))
	return err
}

func (c change) goPackage() string { return path.Join(veleroModule, path.Dir(c.file)) }
