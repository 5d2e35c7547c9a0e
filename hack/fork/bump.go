package main

import (
	"fmt"
	"os"
	"path/filepath"
)

// bump moves the series to another release. After a conflict has been
// resolved by hand, a second run picks up where the first one stopped.
func (f fork) bump(version string) error {
	target, err := f.upstream.fetch(version)
	if err != nil {
		return err
	}
	tree, tag := f.tree(), "next/"+target.Version
	if tree.rebasing() {
		return f.conflict(target)
	}
	if _, err := tree.git("--git-dir=.git", "merge-base", "--is-ancestor", tag, "HEAD"); err != nil {
		if err := f.rebaseOnto(target, tag); err != nil {
			return err
		}
	}
	if err := f.upstream.pin(target); err != nil {
		return fmt.Errorf("the patches have moved, but go.mod has not. Mend this, and run the same `make bump` again: %w", err)
	}
	if err := tree.gitAll([]string{"tag", "--force", "base", tag}, []string{"tag", "--delete", tag}); err != nil {
		return err
	}
	if err := f.save(); err != nil {
		return err
	}
	fmt.Fprintf(f.out, "The series is now on Velero %s. Run `make test`, then commit go.mod, go.sum and patches/\n", target.Version)
	return nil
}

func (f fork) rebaseOnto(target release, tag string) error {
	if err := f.prepare(); err != nil {
		return err
	}
	if err := f.refuseUnsavedWork(); err != nil {
		return err
	}
	source := f.tree() + ".new"
	if err := os.RemoveAll(string(source)); err != nil {
		return err
	}
	defer os.RemoveAll(string(source))
	if err := source.create(target); err != nil {
		return err
	}
	if _, err := f.tree().git("fetch", "--quiet", "--no-tags", string(source), "+base:refs/tags/"+tag); err != nil {
		return err
	}
	_, err := f.tree().git("rebase", "--onto", tag, "base")
	if err != nil && f.tree().rebasing() {
		return f.conflict(target)
	}
	return err
}

func (r repo) rebasing() bool {
	_, err := os.Stat(filepath.Join(string(r), ".git", "rebase-merge"))
	return err == nil
}

// conflict describes where the rebase has stopped, and the ways on from there.
func (f fork) conflict(target release) error {
	subject, _ := f.tree().git("log", "-1", "--format=%s", "REBASE_HEAD")
	files, _ := f.tree().git("diff", "--name-only", "--diff-filter=U")
	return fmt.Errorf(`the patch %q conflicts with Velero %s in:
%s

Resolve it in %s, run `+"`git add`"+` and `+"`git rebase --continue`"+` there, and then `+"`make bump VERSION=%[2]s`"+` again.
To give up, delete %[4]s: go.mod and patches/ have not changed`, subject, target.Version, files, treeDir)
}
