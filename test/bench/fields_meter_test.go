//go:build bench

package bench_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	corev1api "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/test/harness"
)

// backupCase is one way to take a backup.
type backupCase struct {
	name   string
	binary string
	spec   velerov1api.BackupSpec
	policy string
	// resource is what the case selects from, and objects how many it must save.
	resource string
	objects  int
	// allTraffic counts the reads of every resource, and of discovery.
	allTraffic bool
}

// backupCost is what one backup took.
type backupCost struct {
	// cpu is the server's own. Its plugins' is mostly the fixed cost of starting them.
	cpu, pluginCPU, wall time.Duration
	memory               uint64
	// listed is the size of the response bodies, and sent their size on the
	// wire: the API server compresses a response of 128 KiB or more.
	listed, sent, requests int
}

func (c backupCost) row(name string) []string {
	return []string{
		name, fmt.Sprintf("%.2f s", c.cpu.Seconds()), fmt.Sprintf("%.2f s", c.pluginCPU.Seconds()), fmt.Sprint(c.listed/1000, " KB"), fmt.Sprint(c.sent/1000, " KB"),
		fmt.Sprint(c.requests), fmt.Sprint(c.memory/1_000_000, " MB"), fmt.Sprintf("%.1f s", c.wall.Seconds()),
	}
}

// backupMeter runs backups through a proxy that counts what the API server sends.
type backupMeter struct {
	*harness.Cluster
	proxy  *harness.Proxy
	serial int

	mu      sync.Mutex
	counted backupCase
	traffic backupCost
}

func startBackupMeter(t *testing.T) *backupMeter {
	t.Helper()
	cluster, err := harness.Start(t.Context(), harness.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, cluster.Stop()) })
	m := &backupMeter{Cluster: cluster}
	m.proxy, err = cluster.StartProxy(m.count)
	require.NoError(t, err)
	t.Cleanup(m.proxy.Stop)
	return m
}

type copyingWriter struct {
	http.ResponseWriter
	body bytes.Buffer
}

func (w *copyingWriter) Write(data []byte) (int, error) {
	w.body.Write(data)
	return w.ResponseWriter.Write(data)
}

func (m *backupMeter) count(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
	// Writes are left out: most are progress reports, one for each second that passes.
	if r.Method != http.MethodGet || r.URL.Query().Has("watch") {
		apiServer.ServeHTTP(w, r)
		return
	}
	response := &copyingWriter{ResponseWriter: w}
	apiServer.ServeHTTP(response, r)
	sent, listed := response.body.Len(), response.body.Len()
	if unzipped, err := gzip.NewReader(&response.body); err == nil {
		size, _ := io.Copy(io.Discard, unzipped) // A broken response fails the backup.
		listed = int(size)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if plural, _, _ := strings.Cut(m.counted.resource, "."); m.counted.allTraffic || strings.Contains(r.URL.Path, "/"+plural) {
		m.traffic.requests++
		m.traffic.sent += sent
		m.traffic.listed += listed
	}
}

// countFor returns the traffic so far, and begins to count that of c.
func (m *backupMeter) countFor(c backupCase) (before backupCost) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before, m.traffic, m.counted = m.traffic, backupCost{}, c
	return before
}

// measure takes the cases in turn, again and again, prints the medians, and returns them by name.
func (m *backupMeter) measure(t *testing.T, title string, cases ...backupCase) map[string]backupCost {
	t.Helper()
	all := map[string][]backupCost{}
	for run := range *runs {
		for _, c := range cases {
			cost := m.backUp(t, c)
			t.Logf("Run %d: %s", run+1, strings.Join(cost.row(c.name), " | "))
			all[c.name] = append(all[c.name], cost)
		}
	}

	medians := map[string]backupCost{}
	rows := [][]string{{"Backup", "Server CPU", "Plugins' CPU", "Bytes listed", "On the wire", "Requests", "Peak memory", "Time"}}
	for _, c := range cases {
		costs := all[c.name]
		cost := backupCost{
			cpu:       medianOf(costs, func(c backupCost) time.Duration { return c.cpu }),
			pluginCPU: medianOf(costs, func(c backupCost) time.Duration { return c.pluginCPU }),
			wall:      medianOf(costs, func(c backupCost) time.Duration { return c.wall }),
			memory:    medianOf(costs, func(c backupCost) uint64 { return c.memory }),
			listed:    medianOf(costs, func(c backupCost) int { return c.listed }),
			sent:      medianOf(costs, func(c backupCost) int { return c.sent }),
			requests:  medianOf(costs, func(c backupCost) int { return c.requests }),
		}
		medians[c.name] = cost
		rows = append(rows, cost.row(c.name))
	}
	printTable(fmt.Sprintf("%s, median of %d", title, *runs), rows...)
	return medians
}

func medianOf[T number](costs []backupCost, part func(backupCost) T) T {
	values := make([]T, len(costs))
	for i, cost := range costs {
		values[i] = part(cost)
	}
	return median(values)
}

// backUp gives the backup a server of its own, so that the peak memory is its own too.
func (m *backupMeter) backUp(t *testing.T, c backupCase) backupCost {
	t.Helper()
	ctx := t.Context()
	m.serial++
	backup := &velerov1api.Backup{ObjectMeta: metav1.ObjectMeta{Namespace: harness.Namespace, Name: fmt.Sprint("run-", m.serial)}, Spec: c.spec}
	if c.policy != "" {
		require.NoError(t, m.CreatePolicy(ctx, backup.Name, "version: v1\n"+c.policy))
		backup.Spec.ResourcePolicy = &corev1api.TypedLocalObjectReference{Kind: "configmap", Name: backup.Name}
	}
	// Periodic work would be billed to whichever backup it met.
	quiet := []string{"--disable-controllers=backup-sync", "--store-validation-frequency=0"}
	server, err := m.StartServer(ctx, harness.ServerOptions{Binary: c.binary, Kubeconfig: m.proxy.Kubeconfig, Args: quiet})
	require.NoError(t, err)

	before := usageAtRest(t, server)
	m.countFor(c)
	start := time.Now()
	require.NoError(t, m.Client.Create(ctx, backup))
	// The peer can take minutes on a busy machine, so only the test's own time-out applies.
	for backup.Status.CompletionTimestamp == nil && len(backup.Status.ValidationErrors) == 0 && server.Running() {
		time.Sleep(100 * time.Millisecond)
		require.NoError(t, m.Client.Get(ctx, client.ObjectKeyFromObject(backup), backup))
	}
	require.Equal(t, velerov1api.BackupPhaseCompleted, backup.Status.Phase, "%s: %+v", c.name, backup.Status)
	wall := time.Since(start)
	after := usageAtRest(t, server)
	cost := m.countFor(backupCase{})
	cost.cpu, cost.pluginCPU, cost.wall, cost.memory = after.cpu-before.cpu, after.pluginCPU-before.pluginCPU, wall, after.memory

	contents, err := m.BackupContents(backup.Name)
	require.NoError(t, err)
	saved := 0
	for _, object := range contents {
		if strings.HasPrefix(object, c.resource+"/") {
			saved++
		}
	}
	require.Equal(t, c.objects, saved, "%s saved by %s", c.resource, c.name)
	// The next server would otherwise hold it in its cache.
	require.NoError(t, m.Client.Delete(ctx, backup))
	return cost
}

// usageAtRest waits for the server to fall idle: a plugin's CPU counts only once it has ended.
func usageAtRest(t *testing.T, server *harness.Server) backupCost {
	t.Helper()
	process, err := procfs.NewProc(server.PID())
	require.NoError(t, err)
	for last := time.Duration(-1); ; time.Sleep(300 * time.Millisecond) {
		stat, err := process.Stat()
		require.NoError(t, err)
		all, err := server.Usage()
		require.NoError(t, err)
		if all.CPU == last {
			own := time.Duration(stat.CPUTime() * float64(time.Second))
			return backupCost{cpu: own, pluginCPU: all.CPU - own, memory: all.PeakMemory}
		}
		last = all.CPU
	}
}
