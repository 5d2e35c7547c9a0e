package harness

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// patience is how long anything may take on a slow and busy machine.
const patience = 3 * time.Minute

// Process is a program that runs until the cluster stops.
type Process struct {
	name    string
	logFile string
	cmd     *exec.Cmd
	exited  chan struct{}
}

// StartProcess runs a program in the cluster's environment, plus env.
func (c *Cluster) StartProcess(name, program string, args []string, env ...string) (*Process, error) {
	log, err := os.CreateTemp(c.Dir, name+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = c.Dir, append(c.environment(), env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = processAttributes()
	if err := cmd.Start(); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is missing: run `make build programs stock`", program)
	} else if err != nil {
		return nil, err
	}
	p := &Process{name: name, logFile: log.Name(), cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // An early end shows in Running, with the cause in the log.
		close(p.exited)
	}()
	c.processes = append(c.processes, p)
	return p, nil
}

// Kill ends the process and its children at once, as a crash would.
func (p *Process) Kill() {
	if p.Running() {
		_ = syscall.Kill(-p.PID(), syscall.SIGKILL) // It fails only if the process has just ended.
	}
	<-p.exited
}

// Running reports whether the process has not ended.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Log returns all that the process has printed.
func (p *Process) Log() string {
	text, err := os.ReadFile(p.logFile)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// WaitUntil polls ready until it returns nil. If the process ends or takes too
// long, the error holds the end of its log.
func (p *Process) WaitUntil(ctx context.Context, ready func(context.Context) error) error {
	var notReady error
	err := Poll(ctx, func(ctx context.Context) (bool, error) {
		if !p.Running() {
			return false, errors.New("it has ended")
		}
		notReady = ready(ctx)
		return notReady == nil, nil
	})
	if err == nil {
		return nil
	}
	lines := strings.Split(p.Log(), "\n")
	return fmt.Errorf("%s is not ready: %w\n%s", p.name, errors.Join(err, notReady), strings.Join(lines[max(0, len(lines)-15):], "\n"))
}

// Poll calls done until it returns true or an error, for a few minutes at most.
func Poll(ctx context.Context, done func(context.Context) (bool, error)) error {
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, done)
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(fmt.Sprintf("no free port on loopback: %v", err))
	}
	defer listener.Close()
	return listener.Addr().String()
}
