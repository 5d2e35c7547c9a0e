//go:build !linux

package harness

import "syscall"

// processAttributes gives a process a group of its own, so that its children end with it.
func processAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
