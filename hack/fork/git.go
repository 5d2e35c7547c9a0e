package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// repo is the folder of a git repository.
type repo string

func (r repo) git(args ...string) (string, error) { return r.gitWithInput(nil, args...) }

// gitWithInput runs git without the user's settings, whose hooks, signing,
// line endings and diff options would all change the saved patches.
func (r repo) gitWithInput(input []byte, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=fork", "-c", "user.email=fork@localhost", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir = string(r)
	cmd.Stdin = bytes.NewReader(input)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	return output(cmd)
}

// gitAll runs the commands in order, and stops at the first that fails.
func (r repo) gitAll(commands ...[]string) error {
	for _, args := range commands {
		if _, err := r.git(args...); err != nil {
			return err
		}
	}
	return nil
}

// output returns what cmd prints, or an error that holds its complaint.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", cmd.Args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(out)), err
}
