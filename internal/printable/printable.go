// Package printable keeps users' text from steering a terminal or forging a log line.
package printable

import (
	"strconv"
	"strings"
	"unicode"
)

// Text returns text with each character that would not show written as an escape, such as \x1b.
func Text(text string) string {
	var shown strings.Builder
	for _, char := range text {
		if unicode.IsPrint(char) {
			shown.WriteRune(char)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRune(char), "'"))
		}
	}
	return shown.String()
}
