package checkpoint

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/velero-policies/velero-policies/internal/retention"
	"github.com/velero-policies/velero-policies/internal/store"
)

// These are in the default registry, which both of Velero's servers serve.
var (
	filesGauge = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "velero_checkpoint_archives", Help: "Files in a checkpoint folder, by state: kept, incomplete or ignored.",
	}, []string{"directory", "state"})
	bytesGauge = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "velero_checkpoint_bytes", Help: "Bytes in a checkpoint folder, by state: kept, incomplete or ignored.",
	}, []string{"directory", "state"})
	deletedFiles = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "velero_checkpoint_deleted_archives_total", Help: "Checkpoint archives deleted, by the field that asked for it.",
	}, []string{"directory", "rule"})
	deletedBytes = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "velero_checkpoint_deleted_bytes_total", Help: "Bytes of checkpoint archives deleted, by the field that asked for it.",
	}, []string{"directory", "rule"})
)

func countDeletion(dir string, verdict retention.Verdict) {
	deletedFiles.WithLabelValues(dir, verdict.Rule).Inc()
	deletedBytes.WithLabelValues(dir, verdict.Rule).Add(float64(verdict.Size))
}

// setGauges records what is left of a listing.
func setGauges(dir string, listing store.Listing, deleted []retention.Verdict) {
	files, bytes := map[string]int64{}, map[string]int64{}
	add := func(archive retention.Archive, sign int64) {
		state := "incomplete"
		if archive.Complete {
			state = "kept"
		}
		files[state] += sign
		bytes[state] += sign * archive.Size
	}
	for _, archive := range listing.Archives {
		add(archive, 1)
	}
	for _, verdict := range deleted {
		add(verdict.Archive, -1)
	}
	for _, ignored := range listing.Ignored {
		files["ignored"]++
		bytes["ignored"] += ignored.Size
	}
	for _, state := range []string{"kept", "incomplete", "ignored"} {
		filesGauge.WithLabelValues(dir, state).Set(float64(files[state]))
		bytesGauge.WithLabelValues(dir, state).Set(float64(bytes[state]))
	}
}

func forgetGauges(dir string) {
	filesGauge.DeletePartialMatch(prometheus.Labels{"directory": dir})
	bytesGauge.DeletePartialMatch(prometheus.Labels{"directory": dir})
}
