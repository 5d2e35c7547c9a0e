package policy

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/velero-policies/velero-policies/internal/printable"
)

// stockReader is nil in a binary that was built without the patches.
var stockReader func(text string) error

// UseStockReader hands over Velero's own reading of a policy file, which lies
// in a package that only Velero can import. A patch calls it from init.
func UseStockReader(read func(text string) error) { stockReader = read }

// Patched reports whether this binary holds the patched Velero.
func Patched() bool { return stockReader != nil }

var (
	stockLine = regexp.MustCompile(`(?m)^  line (\d+): (.*)$`)
	// repeatsOurs matches stock's word on the top level, where we have said more.
	repeatsOurs = regexp.MustCompile(`^incompatible version number|type resourcepolicies\.ResourcePolicies$`)
)

// checkStockSections adds what Velero finds wrong with its own sections.
func (r *reader) checkStockSections(data []byte) {
	if stockReader == nil {
		return
	}
	err := stockReader(string(data))
	if err == nil {
		return
	}
	report := func(line int, message string) {
		if !repeatsOurs.MatchString(message) {
			r.failAt(Place{Path: "Velero's own sections", Line: line}, "%s", printable.Text(strings.Join(strings.Fields(message), " ")))
		}
	}
	lines := stockLine.FindAllStringSubmatch(err.Error(), -1)
	// Velero encodes volume conditions again before it reads them, so those lines are not the file's.
	if lines == nil || strings.Contains(err.Error(), "volume conditions") {
		report(0, err.Error())
		return
	}
	for _, match := range lines {
		line, _ := strconv.Atoi(match[1])
		report(line, match[2])
	}
}
