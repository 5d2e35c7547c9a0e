//go:build linux && e2e

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The test binary is also the sandbox's first process.
func TestMain(m *testing.M) {
	if os.Getenv(initVariable) != "" {
		main()
		return
	}
	m.Run()
}

func hostState(t *testing.T) []string {
	t.Helper()
	var state []string
	for _, path := range []string{"/proc/self/mounts", "/proc/sys/kernel/hostname", "/proc/sys/kernel/panic"} {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		state = append(state, string(content))
	}
	return state
}

func TestSandboxChangesNothingOnTheHost(t *testing.T) {
	before, logs := hostState(t), t.TempDir()
	box, err := newSandbox(logs)
	require.NoError(t, err)

	name := filepath.Base(box.dir)
	output, err := box.run(t.Context(), "sh", "-ec",
		`touch /var/lib/$0 /var/log/$0 /run/$0; hostname; cat /proc/sys/kernel/panic; ip route show table all`, name)
	assert.NoError(t, err)
	assert.Equal(t, "onenode\n10\n", output, "a new network has no route")
	assert.Equal(t, before, hostState(t))
	for _, dir := range []string{"/var/lib", "/var/log", "/run"} {
		assert.NoFileExists(t, filepath.Join(dir, name))
	}

	require.NoError(t, box.close())
	assert.NoDirExists(t, box.dir)
	assert.FileExists(t, filepath.Join(logs, name))
}

func TestClosingEndsADaemonThatLeftItsParent(t *testing.T) {
	box, err := newSandbox(t.TempDir())
	require.NoError(t, err)
	namespace, err := box.run(t.Context(), "sh", "-ec", "setsid -f sleep 600 >/dev/null 2>&1; readlink /proc/self/ns/pid")
	assert.NoError(t, err)

	processes := func() (count int) {
		links, err := filepath.Glob("/proc/[0-9]*/ns/pid")
		require.NoError(t, err)
		for _, link := range links {
			if target, _ := os.Readlink(link); target == strings.TrimSpace(namespace) {
				count++
			}
		}
		return count
	}
	assert.Equal(t, 2, processes(), "the first process and the daemon")
	require.NoError(t, box.close())
	assert.Zero(t, processes())
}

func TestADaemonThatEndsNamesItsLog(t *testing.T) {
	logs := t.TempDir()
	box, err := newSandbox(logs)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, box.close()) })

	ended := make(chan error, 1)
	require.NoError(t, box.start(func(err error) { ended <- err }, "sh", "-c", "exit 3"))
	assert.EqualError(t, <-ended, "sh ended with exit status 3; see "+filepath.Join(logs, "sh.log"))
}

func TestMissingProgramsAreNamedTogether(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	err := checkPrograms("tilt")
	assert.ErrorContains(t, err, `"kubelet"`)
	assert.ErrorContains(t, err, `"tilt"`)
}
