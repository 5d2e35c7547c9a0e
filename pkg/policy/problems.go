package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	// maxProblems keeps the report small enough for the status of a Backup or Restore.
	maxProblems = 100
	// wholeFile is the path of the file's top level.
	wholeFile = "the file"
)

// reader gathers a file's sections, and all that is wrong with it.
type reader struct {
	sections Sections
	problems []problem

	mergeDepth, globCount, selectorCount int
}

type problem struct {
	place   Place
	message string
}

func (r *reader) fail(at value, format string, args ...any) {
	if !r.gaveUp() {
		r.failAt(at.place(), format, args...)
	}
}

func (r *reader) failAt(place Place, format string, args ...any) {
	if !r.gaveUp() {
		r.problems = append(r.problems, problem{place, fmt.Sprintf(format, args...)})
	}
}

func (r *reader) warn(place Place, format string, args ...any) {
	if len(r.sections.Warnings) < maxProblems {
		r.sections.Warnings = append(r.sections.Warnings, place.String()+": "+fmt.Sprintf(format, args...))
	}
}

func (r *reader) gaveUp() bool { return len(r.problems) >= maxProblems }

// err returns the problems in the order of their lines.
func (r *reader) err() error {
	slices.SortStableFunc(r.problems, func(a, b problem) int { return cmp.Compare(a.place.Line, b.place.Line) })
	var errs []error
	for _, p := range r.problems {
		errs = append(errs, fmt.Errorf("%s: %s", p.place, p.message))
	}
	if r.gaveUp() {
		errs = append(errs, fmt.Errorf("reading stopped at the limit of %d problems", maxProblems))
	}
	return errors.Join(errs...)
}

// shorten cuts users' text to what a message needs of it.
func shorten(text string) string {
	const keep = 100
	if len(text) <= keep {
		return text
	}
	return strings.ToValidUTF8(text[:keep], "") + "..."
}
