//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
)

// initVariable holds the sandbox's folder, and makes this program the sandbox's first process.
const initVariable = "ONENODE_INIT"

// kubeletSysctls are set for the whole machine by a kubelet that reads any other value.
var kubeletSysctls = map[string]string{
	"vm/overcommit_memory":      "1",
	"vm/panic_on_oom":           "0",
	"kernel/panic":              "10",
	"kernel/panic_on_oops":      "1",
	"kernel/keys/root_maxkeys":  "1000000",
	"kernel/keys/root_maxbytes": "25000000",
}

// runInit prepares the new namespaces, and keeps them until its standard input closes.
// That happens however the parent ends, and the kernel then ends every process in them.
func runInit(dir string) error {
	if os.Getpid() != 1 {
		return errors.New(initVariable + " is set outside a sandbox")
	}
	if err := isolate(dir); err != nil {
		return err
	}
	// The kernel reaps the orphans of a first process that ignores this signal.
	signal.Ignore(syscall.SIGCHLD)
	fmt.Println("ready")
	_, err := io.Copy(io.Discard, os.Stdin)
	return err
}

type mount struct {
	source, target, fstype string
	flags                  uintptr
}

func isolate(dir string) error {
	mounts := []mount{
		// This comes first, so that none of the others reaches the host.
		{target: "/", flags: syscall.MS_REC | syscall.MS_PRIVATE},
		{source: "proc", target: "/proc", fstype: "proc"},
		{source: "tmpfs", target: "/run", fstype: "tmpfs"},
		// Whole folders, since a mount point such as /var/lib/kubelet would have to be made on the host.
		{source: filepath.Join(dir, "log"), target: "/var/log", flags: syscall.MS_BIND},
		{source: filepath.Join(dir, "lib"), target: "/var/lib", flags: syscall.MS_BIND},
	}
	for sysctl, value := range kubeletSysctls {
		plain := filepath.Join(dir, filepath.Base(sysctl))
		if err := os.WriteFile(plain, []byte(value+"\n"), 0o644); err != nil {
			return err
		}
		mounts = append(mounts, mount{source: plain, target: "/proc/sys/" + sysctl, flags: syscall.MS_BIND})
	}
	// The node agent's HostToContainer volumes need shared mounts.
	mounts = append(mounts, mount{target: "/", flags: syscall.MS_REC | syscall.MS_SHARED})

	for _, m := range mounts {
		if err := syscall.Mount(m.source, m.target, m.fstype, m.flags, ""); err != nil {
			return fmt.Errorf("mounting %s: %w", m.target, err)
		}
	}
	return syscall.Sethostname([]byte(nodeName))
}
