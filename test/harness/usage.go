package harness

import (
	"time"

	"github.com/prometheus/procfs"
)

// Usage is what a process has cost since it started.
type Usage struct {
	// CPU includes the children that have ended, such as Velero's plugins.
	CPU time.Duration
	// PeakMemory is the process's own largest resident size, in bytes.
	PeakMemory uint64
}

// Usage reads the process's cost from /proc, so it works on Linux only.
func (p *Process) Usage() (Usage, error) {
	const tick = 10 * time.Millisecond
	proc, err := procfs.NewProc(p.PID())
	if err != nil {
		return Usage{}, err
	}
	stat, err := proc.Stat()
	if err != nil {
		return Usage{}, err
	}
	status, err := proc.NewStatus()
	ticks := int(stat.UTime+stat.STime) + stat.CUTime + stat.CSTime
	return Usage{CPU: time.Duration(ticks) * tick, PeakMemory: status.VmHWM}, err
}
