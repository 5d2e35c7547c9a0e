package policy

import (
	"strings"

	"github.com/gobwas/glob"

	"github.com/velero-policies/velero-policies/internal/nameglob"
)

// These bound the time and memory that compiling a file's globs takes.
const (
	maxGlobs      = 1000
	maxGlobLength = 253
)

func isGlob(text string) bool { return strings.ContainsAny(text, "*?[{") }

// literal matches one text.
type literal string

func (l literal) Match(text string) bool { return string(l) == text }

func (r *reader) parseGlob(pattern string) (glob.Glob, error) {
	if !isGlob(pattern) {
		return literal(pattern), nil
	}
	if r.globCount++; r.globCount > maxGlobs {
		return nil, invalid(pattern, "the file has more than the limit of %d globs", maxGlobs)
	}
	if len(pattern) > maxGlobLength {
		return nil, invalid(pattern, "the glob is longer than the limit of %d characters", maxGlobLength)
	}
	compiled, err := nameglob.Compile(pattern)
	if err != nil {
		return nil, invalid(pattern, "not a glob: %v", err)
	}
	return compiled, nil
}
