package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/velero-policies/velero-policies/test/harness"
)

// stage is the cluster, with ways to act on it in front of the user.
type stage struct{ *harness.Cluster }

func heading(title string) { fmt.Printf("\n== %s ==\n", title) }

func say(format string, args ...any) { fmt.Printf("\n"+format+"\n", args...) }

func show(text string) {
	for line := range strings.Lines(strings.TrimRight(text, "\n") + "\n") {
		fmt.Print("    " + line)
	}
}

// velero prints each command line, runs it from the root of the repository, and prints its output.
func (s stage) velero(ctx context.Context, commandLines ...string) error {
	for _, line := range commandLines {
		say("$ velero %s", line)
		cmd := s.Command(ctx, harness.Ours(), strings.Fields(line)...)
		cmd.Dir = harness.Root()
		out, err := cmd.CombinedOutput()
		show(string(out))
		if err != nil {
			return fmt.Errorf("velero %s: %w", line, err)
		}
		// With --wait, Velero exits with 0 however the backup or restore ended.
		if strings.Contains(line, "--wait") && !strings.Contains(string(out), "status: Completed.") {
			return fmt.Errorf("velero %s did not complete", line)
		}
	}
	return nil
}

// showFile prints a file of the repository, and returns its text.
func showFile(name string) (string, error) {
	text, err := os.ReadFile(filepath.Join(harness.Root(), name))
	say("$ cat %s", name)
	show(string(text))
	return string(text), err
}

// storePolicy shows and checks a file of examples/, and puts it in a ConfigMap of the same name.
func (s stage) storePolicy(ctx context.Context, name string) error {
	file := "examples/" + name + ".yaml"
	text, err := showFile(file)
	if err != nil {
		return err
	}
	if err := s.velero(ctx, "policy validate --live "+file); err != nil {
		return err
	}
	say("Storing it, as `kubectl -n velero create configmap %s --from-file %s` would.", name, file)
	return s.CreatePolicy(ctx, name, text)
}
