package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// check proves that each patch is tested: in a scratch tree that has the
// patches before it and the patch's tests alone, those tests must fail.
func (f fork) check() error {
	pinned, err := f.upstream.fetch("")
	if err != nil {
		return err
	}
	series, err := f.series()
	if err != nil {
		return err
	}
	dir := filepath.Join(f.root, "_build", "check")
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	scratch, workspace := repo(filepath.Join(dir, "velero")), filepath.Join(dir, "go.work")
	if err := errors.Join(scratch.create(pinned), writeWorkspace(workspace, f.root, "./velero")); err != nil {
		return err
	}
	var untested []error
	for _, p := range series {
		if err := p.applyTo(scratch); err != nil {
			return err
		}
		how, err := p.failWithoutCode(scratch, workspace)
		if err != nil {
			untested = append(untested, fmt.Errorf("patches/%s: %w", p.name, err))
		} else {
			fmt.Fprintf(f.out, "%s: without its code, %s\n", p.name, how)
		}
		if _, err := scratch.git("reset", "--quiet", "--hard"); err != nil {
			return err
		}
	}
	return errors.Join(untested...)
}

var testFunction = regexp.MustCompile(`^func (Test\w+)\(`)

// failWithoutCode takes the code of the patch at HEAD out again, runs the
// tests that it adds, and says how they failed.
func (p patch) failWithoutCode(scratch repo, workspace string) (string, error) {
	var tests, packages []string
	undo := []string{"restore", "--source=HEAD~", "--"}
	for _, c := range p.changes() {
		if !c.isTest() {
			undo = append(undo, c.file)
			continue
		}
		packages = append(packages, c.goPackage())
		for _, line := range c.added {
			if name := testFunction.FindStringSubmatch(line); name != nil {
				tests = append(tests, name[1])
			}
		}
	}
	if len(tests) == 0 {
		return "", errors.New("it adds no test")
	}
	if _, err := scratch.git(undo...); err != nil {
		return "", err
	}
	cmd := exec.Command("go", append([]string{"test", "-vet=off", "-run", "^(" + strings.Join(tests, "|") + ")$"}, packages...)...)
	cmd.Dir = string(scratch)
	cmd.Env = append(os.Environ(), "GOWORK="+workspace)
	out, err := output(cmd)
	switch {
	case err == nil:
		return "", errors.New("its tests pass without its code")
	case strings.Contains(out, "--- FAIL"):
		return "its tests fail", nil
	case strings.Contains(out, "[build failed]"):
		return "its tests do not compile", nil
	default:
		return "", fmt.Errorf("its tests did not run: %w", err)
	}
}
