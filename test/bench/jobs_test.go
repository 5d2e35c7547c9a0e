//go:build bench

package bench_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	batchv1api "k8s.io/api/batch/v1"
	corev1api "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/test/harness"
)

var jobCount = flag.Int("jobs", 500, "how many Jobs TestJobRestoreCost restores")

// jobRestoreCost is what one restore cost a server that had just started.
type jobRestoreCost struct {
	requests int
	cpu      time.Duration
	memory   uint64
}

func TestJobRestoreCost(t *testing.T) {
	count := *jobCount
	full := backUpRunningJobs(t, count)
	var stockRuns, ourRuns []jobRestoreCost
	for range *runs {
		stockRuns = append(stockRuns, measureJobRestore(t, full, harness.Stock(), count))
		ourRuns = append(ourRuns, measureJobRestore(t, full, harness.Ours(), count))
	}
	stock, ours := medianJobRestore(stockRuns), medianJobRestore(ourRuns)
	header := []string{"Server", "Jobs", "API requests", "CPU", "Peak memory"}
	printTable("Restoring running Jobs", header, stock.row("stock", count), ours.row("ours", count))
	printTargets("Job restore targets",
		atMost(t, "API requests, ours to stock", ours.requests, stock.requests, 0.6),
		atMost(t, "CPU, ours to stock", ours.cpu, stock.cpu, 0.7),
		atMost(t, "Peak memory, ours to stock", ours.memory, stock.memory, 1.1))

	tenth := measureJobRestore(t, backUpRunningJobs(t, count/10), harness.Ours(), count/10)
	printTable("Restoring a tenth of the Jobs, in one run", header, tenth.row("ours", count/10))
	printTargets("Job restore scaling", atMost(t, "CPU, ten times the Jobs", ours.cpu, tenth.cpu, 12))
}

func (c jobRestoreCost) row(server string, jobs int) []string {
	return []string{server, fmt.Sprint(jobs), fmt.Sprint(c.requests), fmt.Sprintf("%.1f s", c.cpu.Seconds()), fmt.Sprintf("%d MiB", c.memory>>20)}
}

func medianJobRestore(costs []jobRestoreCost) jobRestoreCost {
	var requests []int
	var cpu []time.Duration
	var memory []uint64
	for _, cost := range costs {
		requests, cpu, memory = append(requests, cost.requests), append(cpu, cost.cpu), append(memory, cost.memory)
	}
	return jobRestoreCost{median(requests), median(cpu), median(memory)}
}

// backUpRunningJobs returns storage with a backup "jobs" of Jobs that have one Pod each.
func backUpRunningJobs(t *testing.T, count int) *harness.Storage {
	t.Helper()
	ctx := t.Context()
	cluster, err := harness.Start(ctx, harness.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, cluster.Stop()) })

	require.NoError(t, cluster.CreateNamespace(ctx, "batch"))
	for i := range count {
		require.NoError(t, cluster.Client.Create(ctx, &batchv1api.Job{
			ObjectMeta: metav1.ObjectMeta{Namespace: "batch", Name: fmt.Sprintf("job-%d", i)},
			Spec: batchv1api.JobSpec{Template: corev1api.PodTemplateSpec{Spec: corev1api.PodSpec{
				RestartPolicy: corev1api.RestartPolicyNever,
				Containers:    []corev1api.Container{{Name: "work", Image: "registry.example.com/work"}},
			}}},
		}))
	}
	require.Eventually(t, func() bool {
		active := 0
		for _, job := range listJobs(t, cluster) {
			active += int(job.Status.Active)
		}
		return active == count
	}, 20*time.Minute, 2*time.Second)

	backup, err := cluster.Backup(ctx, "jobs", "--include-namespaces", "batch")
	require.NoError(t, err)
	require.Equal(t, velerov1api.BackupPhaseCompleted, backup.Status.Phase)
	cluster.Server.Kill()
	return cluster.Storage
}

// measureJobRestore uses a new cluster, because a restore caches all the Jobs
// and Pods that it finds, and would pay for those of earlier runs.
func measureJobRestore(t *testing.T, storage *harness.Storage, binary string, count int) jobRestoreCost {
	t.Helper()
	ctx := t.Context()
	cluster, err := harness.Start(ctx, harness.Options{NoServer: true, Storage: storage})
	require.NoError(t, err)
	defer func() { require.NoError(t, cluster.Stop()) }()
	server, err := cluster.StartServer(ctx, harness.ServerOptions{Binary: binary})
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		return cluster.Client.Get(ctx, client.ObjectKey{Namespace: harness.Namespace, Name: "jobs"}, &velerov1api.Backup{}) == nil
	}, 3*time.Minute, 200*time.Millisecond)

	before, err := server.Usage()
	require.NoError(t, err)
	requests, err := cluster.Audit(func() {
		restore, err := cluster.Restore(ctx, fmt.Sprintf("jobs-%d", time.Now().Unix()), "jobs")
		require.NoError(t, err)
		require.Equal(t, velerov1api.RestorePhaseCompleted, restore.Status.Phase)
	})
	require.NoError(t, err)
	after, err := server.Usage()
	require.NoError(t, err)
	require.Len(t, listJobs(t, cluster), count)
	return jobRestoreCost{requests: len(requests), cpu: after.CPU - before.CPU, memory: after.PeakMemory}
}

func listJobs(t *testing.T, cluster *harness.Cluster) []batchv1api.Job {
	t.Helper()
	jobs := &batchv1api.JobList{}
	require.NoError(t, cluster.Client.List(t.Context(), jobs, client.InNamespace("batch")))
	return jobs.Items
}
