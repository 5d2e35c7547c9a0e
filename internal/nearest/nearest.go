// Package nearest guesses which known name a mistyped one was meant to be.
package nearest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestWord bounds the work: nothing longer is a slip of a key or a resource name.
const longestWord = 320

// Name returns the known name that is closest to word, or "" when none is
// close. Letter case costs nothing, and the first of two equals wins.
func Name(word string, known []string) string {
	if len(word) > longestWord {
		return ""
	}
	word = strings.ToLower(word)
	best, bestDistance := "", 0
	for _, name := range known {
		lower := strings.ToLower(name)
		distance := levenshtein.ComputeDistance(word, lower)
		isPart := len(word) > 3 && strings.Contains(lower, word)
		if distance > max(2, len(name)/3) && !isPart {
			continue
		}
		if best == "" || distance < bestDistance {
			best, bestDistance = name, distance
		}
	}
	return best
}
