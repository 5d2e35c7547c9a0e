package harness

import "syscall"

// processAttributes gives a process a group of its own, and ends it with its
// parent, so that even a test that is killed leaves nothing running.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
