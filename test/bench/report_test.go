//go:build bench

// Package bench_test measures each feature beside a baseline in the same run.
// Every test prints a table, and fails where a ratio misses its target.
package bench_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
)

// runs is how often each case is measured. Fewer is quicker while working on a benchmark.
var runs = flag.Int("runs", 5, "how many runs each median is taken over")

// median returns the middle value, or the upper of two.
func median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// printTable prints rows as a Markdown table, ready for docs/performance.md. The first row is the header.
func printTable(title string, rows ...[]string) {
	fmt.Printf("\n%s (%s/%s, %d CPUs)\n\n", title, runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 1, ' ', 0)
	for i, row := range rows {
		fmt.Fprintf(out, "| %s\t|\n", strings.Join(row, "\t| "))
		if i == 0 {
			fmt.Fprintf(out, "%s|\n", strings.Repeat("| ---\t", len(row)))
		}
	}
	out.Flush()
	fmt.Println()
}

type number interface {
	~int | ~int64 | ~uint64 | ~float64
}

// atMost fails the test unless value is at most limit times baseline. It
// returns a table row: what was compared, the ratio, the target and the verdict.
func atMost[T number](t *testing.T, what string, value, baseline T, limit float64) []string {
	t.Helper()
	ratio := float64(value) / float64(baseline)
	return verdict(t, what, ratio, fmt.Sprintf("at most %g", limit), ratio <= limit)
}

// atLeast is the counterpart of atMost.
func atLeast[T number](t *testing.T, what string, value, baseline T, limit float64) []string {
	t.Helper()
	ratio := float64(value) / float64(baseline)
	return verdict(t, what, ratio, fmt.Sprintf("at least %g", limit), ratio >= limit)
}

// printTargets prints the rows of atMost and atLeast.
func printTargets(title string, rows ...[]string) {
	printTable(title, append([][]string{{"Ratio", "Measured", "Target", "Result"}}, rows...)...)
}

func verdict(t *testing.T, what string, ratio float64, target string, met bool) []string {
	t.Helper()
	result := "met"
	if !met {
		result = "MISSED"
		t.Errorf("%s: the ratio is %.2f, and the target is %s", what, ratio, target)
	}
	return []string{what, fmt.Sprintf("%.2f", ratio), target, result}
}
