//go:build bench

package bench_test

import (
	"archive/tar"
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"

	"github.com/velero-policies/velero-policies/internal/retention"
	"github.com/velero-policies/velero-policies/internal/store"
	criuv1 "github.com/velero-policies/velero-policies/pkg/apis/criu/v1"
	"github.com/velero-policies/velero-policies/test/archives"
)

func TestCheckpointReads(t *testing.T) {
	const count = 20
	dir := writeCheckpoints(t, count, 50e6)
	ours := measureSweep(t, func() { sweepCheckpoints(t, checkpointFolder(t, dir), false) })
	whole := measureSweep(t, func() { readCheckpointsWhole(t, dir) })

	row := func(name string, c sweepCost) []string {
		return []string{name, humanize.IBytes(c.read / count), c.cpu.Round(100 * time.Microsecond).String()}
	}
	printTable("Checkpoints: 20 archives of 50 MB", []string{"Reader", "Read an archive", "CPU"}, row("Whole archives", whole), row("Ours", ours))
	printTargets("Checkpoint reads", atMost(t, "Bytes read an archive, to 64 KiB", ours.read/count, 64<<10, 1))
}

func TestCheckpointScale(t *testing.T) {
	original := writeCheckpoints(t, 10000, 1e6)
	names, err := archives.List(original)
	require.NoError(t, err)
	// The sizes take turns, and both go through all the files, so that neither has the quieter machine or the warmer cache.
	counts, times := []int{1000, 10000}, map[int][]time.Duration{}
	for range *runs {
		for _, count := range counts {
			var total time.Duration
			for part := range slices.Chunk(names, count) {
				folder := linkCheckpoints(t, original, part)
				total += costOfSweep(t, func() { require.Equal(t, count*7/10, sweepCheckpoints(t, folder, true)) }).cpu
			}
			times[count] = append(times[count], total/time.Duration(len(names)/count))
		}
	}

	rows := [][]string{{"Archives", "CPU, whole archives", "CPU, ours", "Peak heap, ours"}}
	cpu, heap := map[int]time.Duration{}, map[int]uint64{}
	for _, count := range counts {
		folder := linkCheckpoints(t, original, names[:count])
		whole := costOfSweep(t, func() { readCheckpointsWhole(t, folder.Path()) })
		cpu[count], heap[count] = median(times[count]), peakHeap(func() { sweepCheckpoints(t, folder, true) })
		rows = append(rows, []string{
			humanize.Comma(int64(count)), whole.cpu.Round(time.Millisecond).String(), cpu[count].Round(time.Millisecond).String(), humanize.Bytes(heap[count]),
		})
	}
	printTable("Checkpoints: a first sweep over archives of 1 MB, which deletes seven in ten", rows...)
	printTargets("Checkpoint scale",
		atMost(t, "CPU, 10,000 archives to 1,000", cpu[10000], cpu[1000], 12),
		atMost(t, "Peak heap for 10,000, to 50 MB", heap[10000], 50e6, 1))
}

func TestCheckpointArrival(t *testing.T) {
	dir := writeCheckpoints(t, 10000, 0)
	folder := checkpointFolder(t, dir)
	sweepCheckpoints(t, folder, false)
	require.NoError(t, archives.Write(dir, archives.Archive{Namespace: "team-0", Pod: "pod-0", Container: "app", Time: time.Now()}))

	rows, opened := [][]string{{"Reader", "Files opened", "CPU"}}, 0
	for _, reader := range []struct {
		name string
		run  func()
	}{{"Whole archives", func() { readCheckpointsWhole(t, dir) }}, {"Ours", func() { sweepCheckpoints(t, folder, false) }}} {
		opened = filesOpened(t, dir, reader.run)
		rows = append(rows, []string{reader.name, humanize.Comma(int64(opened)), measureSweep(t, reader.run).cpu.Round(time.Millisecond).String()})
	}
	printTable("Checkpoints: one new archive among 10,000 small ones", rows...)
	require.Equal(t, 1, opened, "files opened for one new archive")
}

// writeCheckpoints gives each Pod ten archives, in both runtimes' layouts.
func writeCheckpoints(t *testing.T, count int, size int64) string {
	dir := t.TempDir()
	for pod := range count / 10 {
		require.NoError(t, archives.Write(dir, archives.Archive{
			Namespace: fmt.Sprint("team-", pod%10), Pod: fmt.Sprint("pod-", pod), Container: "app",
			Time: time.Now().Add(-time.Hour), Size: size, Runtime: archives.Runtime(pod % 2),
		}.Series(10, time.Hour)...))
	}
	return dir
}

func linkCheckpoints(t *testing.T, original string, names []string) *store.Folder {
	dir := t.TempDir()
	for _, name := range names {
		require.NoError(t, os.Link(filepath.Join(original, name), filepath.Join(dir, name)))
	}
	return checkpointFolder(t, dir)
}

func checkpointFolder(t *testing.T, dir string) *store.Folder {
	folder, err := store.NewFolder(dir, dir)
	require.NoError(t, err)
	return folder
}

// sweepCheckpoints does the controller's work on files, and returns how many archives are to go.
func sweepCheckpoints(t *testing.T, folder *store.Folder, remove bool) int {
	policies, problems := retention.Compile(criuv1.CheckpointRestoreOperatorSpec{GlobalPolicy: criuv1.GlobalPolicy{
		MaxCheckpointsPerContainer: 5, MaxCheckpointsPerPod: 3, MaxTotalSizePerNamespace: "1Ti", MaxTotalSizePerNode: "10Ti",
	}})
	require.Empty(t, problems)
	listing, err := folder.Scan()
	require.NoError(t, err)
	require.Empty(t, listing.Ignored)
	plan := retention.Decide(listing.Archives, policies, nil, time.Now())
	require.NotEmpty(t, plan.Delete)
	if remove {
		for _, verdict := range plan.Delete {
			require.NoError(t, folder.Remove(verdict.Name))
		}
	}
	return len(plan.Delete)
}

// readCheckpointsWhole is the baseline. It streams each archive once to find its spec.dump, and neither decides nor deletes.
func readCheckpointsWhole(t *testing.T, dir string) {
	names, err := archives.List(dir)
	require.NoError(t, err)
	stream := bufio.NewReaderSize(nil, 64<<10)
	for _, name := range names {
		file, err := os.Open(filepath.Join(dir, name))
		require.NoError(t, err)
		stream.Reset(file)
		var spec struct{ Annotations map[string]string }
		for archive := tar.NewReader(stream); ; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			require.NoError(t, err)
			if header.Name == "spec.dump" {
				require.NoError(t, json.NewDecoder(archive).Decode(&spec))
			}
		}
		require.NotEmpty(t, spec.Annotations)
		require.NoError(t, file.Close())
	}
}

// sweepCost is what the kernel charged this process.
type sweepCost struct {
	cpu  time.Duration
	read uint64
}

func costOfSweep(t *testing.T, work func()) sweepCost {
	sofar := func() sweepCost {
		var usage syscall.Rusage
		require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		self, err := procfs.Self()
		require.NoError(t, err)
		counters, err := self.IO()
		require.NoError(t, err)
		return sweepCost{time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), counters.RChar}
	}
	runtime.GC()
	before := sofar()
	work()
	after := sofar()
	return sweepCost{after.cpu - before.cpu, after.read - before.read}
}

func measureSweep(t *testing.T, work func()) sweepCost {
	var times []time.Duration
	var reads []uint64
	for range *runs {
		cost := costOfSweep(t, work)
		times, reads = append(times, cost.cpu), append(reads, cost.read)
	}
	return sweepCost{median(times), median(reads)}
}

// peakHeap samples how far the heap grows, garbage included.
func peakHeap(work func()) uint64 {
	heap := func() uint64 {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	runtime.GC()
	before, done, result := heap(), make(chan struct{}), make(chan uint64)
	go func() {
		for peak := before; ; peak = max(peak, heap()) {
			select {
			case <-done:
				result <- max(peak, heap()) - before
				return
			case <-time.After(time.Millisecond):
			}
		}
	}()
	work()
	close(done)
	return <-result
}

// filesOpened has the kernel count, since fsnotify does not report opens.
func filesOpened(t *testing.T, dir string, work func()) (count int) {
	events, err := syscall.InotifyInit1(syscall.IN_NONBLOCK)
	require.NoError(t, err)
	defer syscall.Close(events)
	_, err = syscall.InotifyAddWatch(events, dir, syscall.IN_OPEN)
	require.NoError(t, err)
	work()

	buffer := make([]byte, 4<<20)
	n, err := syscall.Read(events, buffer)
	require.NoError(t, err)
	for rest := buffer[:n]; len(rest) > 0; {
		var event syscall.InotifyEvent
		size, err := binary.Decode(rest, binary.NativeEndian, &event)
		require.NoError(t, err)
		require.Zero(t, event.Mask&syscall.IN_Q_OVERFLOW, "fs.inotify.max_queued_events is too low")
		if event.Mask&syscall.IN_ISDIR == 0 {
			count++
		}
		rest = rest[size+int(event.Len):]
	}
	return count
}
