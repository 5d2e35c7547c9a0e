package checkpointprune

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/velero-policies/velero-policies/internal/printable"
)

// Verdict is what became of a file.
type Verdict string

// The verdicts. In a dry run, Delete is what would have happened.
const (
	Keep   Verdict = "keep"
	Delete Verdict = "delete"
	Ignore Verdict = "ignore"
	Failed Verdict = "failed"
)

// Report is the output of `velero checkpoint prune`, so its JSON keys must not change.
type Report struct {
	Directory string   `json:"directory"`
	DryRun    bool     `json:"dryRun"`
	Files     []File   `json:"files"`
	Warnings  []string `json:"warnings,omitempty"`
}

// File is one line of a report.
type File struct {
	Name      string    `json:"name"`
	Verdict   Verdict   `json:"verdict"`
	Reason    string    `json:"reason"`
	Policy    string    `json:"policy,omitempty"`
	Rule      string    `json:"rule,omitempty"`
	Namespace string    `json:"namespace,omitempty"`
	Pod       string    `json:"pod,omitempty"`
	Container string    `json:"container,omitempty"`
	Time      time.Time `json:"time,omitzero"`
	Bytes     int64     `json:"bytes"`
}

// Total adds up the files that got a verdict.
func (r *Report) Total(verdict Verdict) (count int, bytes int64) {
	for _, file := range r.Files {
		if file.Verdict == verdict {
			count, bytes = count+1, bytes+file.Bytes
		}
	}
	return count, bytes
}

// WriteTable writes the report for a person to read.
func (r *Report) WriteTable(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "FILE\tSIZE\tVERDICT\tPOLICY\tREASON")
	for _, file := range r.Files {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", printable.Text(file.Name), size(file.Bytes), file.Verdict, cmp.Or(file.Policy, "-"), printable.Text(file.Reason))
	}
	fmt.Fprintln(table)
	for _, warning := range r.Warnings {
		fmt.Fprintln(table, "Warning:", printable.Text(warning))
	}
	summary := "Deleted %s, kept %s, ignored %s.\n"
	if r.DryRun {
		summary = "Dry run: would delete %s, keep %s, ignore %s.\n"
	}
	fmt.Fprintf(table, summary, r.tally(Delete), r.tally(Keep), r.tally(Ignore))
	return table.Flush()
}

func (r *Report) tally(verdict Verdict) string {
	count, bytes := r.Total(verdict)
	if count == 0 {
		return "0"
	}
	return fmt.Sprintf("%d (%s)", count, size(bytes))
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
