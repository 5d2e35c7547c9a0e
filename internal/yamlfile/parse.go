// Package yamlfile parses the YAML files that users write, within limits, and
// names the usual causes of a syntax error.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/velero-policies/velero-policies/internal/printable"
)

const (
	// MaxSize is the size of the largest file, which is all that a ConfigMap holds.
	MaxSize = 1 << 20
	// maxExpandedSize is what aliases may blow a file up to.
	maxExpandedSize = 2 * MaxSize
)

// Parse returns the root of each YAML document, once it is safe to walk them.
func Parse(data []byte) ([]*yaml.Node, error) {
	if len(data) > MaxSize {
		return nil, errors.New("the file is larger than the limit of 1 MiB")
	}
	var documents []*yaml.Node
	sizes, total := expandedSizes{}, 0
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, SyntaxError(err, data)
		}
		if total += sizes.of(document.Content[0]); total > maxExpandedSize {
			return nil, errors.New("the file's aliases expand it past the limit of 2 MiB, or one refers to itself")
		}
		documents = append(documents, document.Content[0])
	}
}

// expandedSizes remembers how large each anchored node is with its aliases written out.
type expandedSizes map[*yaml.Node]int

func (sizes expandedSizes) of(node *yaml.Node) int {
	const tooLarge = maxExpandedSize + 1
	if node.Kind == yaml.AliasNode {
		// An anchor comes before its aliases, so its size is unknown only from within itself.
		if size, known := sizes[node.Alias]; known {
			return size
		}
		return tooLarge
	}
	size := 1 + len(node.Value)
	for _, child := range node.Content {
		size = min(size+sizes.of(child), tooLarge)
	}
	if node.Anchor != "" {
		sizes[node] = size
	}
	return size
}

// slips are the usual causes of a syntax error, which the YAML library words obscurely.
var slips = []struct {
	errorText, line *regexp.Regexp
	advice          string
}{
	{regexp.MustCompile(`tab character|cannot start any token`), regexp.MustCompile(`(?m)^[ -]*\t`), "is indented with a tab: use spaces"},
	{regexp.MustCompile(`unknown anchor|alphabetic or numeric`), regexp.MustCompile(`(?m)^[^#"'\n]*[:,\[-] *\*(\W|\w*[.*]|$)`), "has a value that starts with *: put it in quotes"},
	{regexp.MustCompile(`cannot start any token`), regexp.MustCompile("```"), "is a Markdown code fence: remove it"},
	{regexp.MustCompile(``), regexp.MustCompile(`(?m)^[^#\n]*\x{a0}`), "has a no-break space, as text from a web page may: type a plain space"},
}

// SyntaxError words what a YAML library has said of a file.
func SyntaxError(err error, data []byte) error {
	text, message := asciiOf(data), printable.Text(strings.TrimPrefix(err.Error(), "yaml: "))
	for _, slip := range slips {
		if at := slip.line.FindStringIndex(text); at != nil && slip.errorText.MatchString(message) {
			return fmt.Errorf("the file is not valid YAML: line %d %s", 1+strings.Count(text[:at[0]], "\n"), slip.advice)
		}
	}
	return fmt.Errorf("the file is not valid YAML: %.200s", message)
}

// Mentions reports whether a file has a word in any letter case, even if it cannot be parsed.
func Mentions(data []byte, word string) bool {
	return strings.Contains(strings.ToLower(asciiOf(data)), strings.ToLower(word))
}

// asciiOf lets a file be searched for ASCII text, be it UTF-8 or UTF-16.
func asciiOf(data []byte) string { return strings.ReplaceAll(string(data), "\x00", "") }
