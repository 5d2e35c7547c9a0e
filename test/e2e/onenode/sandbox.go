//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// sandbox is a set of Linux namespaces, and a folder for what the programs in them write.
type sandbox struct {
	dir      string
	logs     string
	init     *exec.Cmd
	lifeline io.Closer
	daemons  sync.WaitGroup
}

func newSandbox(logs string) (_ *sandbox, err error) {
	box := new(sandbox)
	if box.logs, err = filepath.Abs(logs); err != nil {
		return nil, err
	}
	if box.dir, err = os.MkdirTemp("", "onenode-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, box.close())
		}
	}()
	err = errors.Join(os.RemoveAll(box.logs), os.MkdirAll(box.logs, 0o755), os.Symlink(box.logs, box.path("log")), os.Mkdir(box.path("lib"), 0o755))
	if err != nil {
		return nil, err
	}
	return box, box.startInit()
}

func (s *sandbox) startInit() error {
	cmd := exec.Command("/proc/self/exe")
	cmd.Env = []string{initVariable + "=" + s.dir}
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC | syscall.CLONE_NEWPID,
		// Ctrl-C reaches only this process and the user's command, so the node goes down in order.
		Setpgid: true,
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("making namespaces: %w", err)
	}
	s.init, s.lifeline = cmd, stdin
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		return errors.New("the namespaces could not be prepared")
	}
	return nil
}

func (s *sandbox) path(elem ...string) string {
	return filepath.Join(append([]string{s.dir}, elem...)...)
}

func (s *sandbox) enter(ctx context.Context, namespaces, command []string) *exec.Cmd {
	args := append([]string{"--target", strconv.Itoa(s.init.Process.Pid)}, namespaces...)
	return exec.CommandContext(ctx, "nsenter", append(append(args, "--"), command...)...)
}

// inside returns a command that runs wholly in the sandbox.
func (s *sandbox) inside(ctx context.Context, command ...string) *exec.Cmd {
	cmd := s.enter(ctx, []string{"--net", "--mount", "--uts", "--ipc", "--pid"}, command)
	// Nothing else is passed on: a proxy or a kubeconfig of the user's means nothing here.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// What nsenter started may outlive it, and hold its output open until the sandbox closes.
	cmd.WaitDelay = time.Second
	return cmd
}

// onNetwork returns a command that sees the host's files and the sandbox's network.
func (s *sandbox) onNetwork(ctx context.Context, command ...string) *exec.Cmd {
	cmd := s.enter(ctx, []string{"--net"}, command)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// run runs a command inside to its end.
func (s *sandbox) run(ctx context.Context, command ...string) (string, error) {
	output, err := s.inside(ctx, command...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", strings.Join(command, " "), err, output)
	}
	return string(output), nil
}

// start runs a daemon inside until the sandbox closes, and tells ended when it has ended.
func (s *sandbox) start(ended func(error), command ...string) error {
	log, err := os.Create(filepath.Join(s.logs, command[0]+".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := s.inside(context.Background(), command...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	s.daemons.Go(func() {
		_ = cmd.Wait() // a daemon has no good way to end
		ended(fmt.Errorf("%s ended with %s; see %s", command[0], cmd.ProcessState, log.Name()))
	})
	return nil
}

// close ends every process inside, and removes all that they made but the logs.
func (s *sandbox) close() error {
	var err error
	if s.init != nil {
		err = errors.Join(s.lifeline.Close(), s.init.Wait())
		s.daemons.Wait()
	}
	return errors.Join(err, s.removeCgroups(), os.RemoveAll(s.dir))
}

// removeCgroups removes the one trace that containers leave outside the namespaces.
func (s *sandbox) removeCgroups() error {
	tasks, err := filepath.Glob(s.path("lib/containerd/io.containerd.runtime.v2.task/k8s.io/*"))
	if err != nil {
		return err
	}
	// Cgroup v1 has a tree for each controller, and v2 has one.
	parents, err := filepath.Glob("/sys/fs/cgroup/*/k8s.io")
	if err != nil {
		return err
	}
	for _, parent := range append(parents, "/sys/fs/cgroup/k8s.io") {
		for _, task := range tasks {
			if failed := os.Remove(filepath.Join(parent, filepath.Base(task))); !errors.Is(failed, os.ErrNotExist) {
				err = errors.Join(err, failed)
			}
		}
		if len(tasks) > 0 {
			_ = os.Remove(parent) // stays while another node's containers are in it
		}
	}
	return err
}
