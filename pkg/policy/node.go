package policy

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/velero-policies/velero-policies/internal/nearest"
	"github.com/velero-policies/velero-policies/internal/printable"
)

const (
	// maxKeys leaves room for an entry that repeats a field for each of its selectors.
	maxKeys = 2 * maxSelectors
	// maxMergeDepth bounds how often one key is copied from mapping to mapping.
	maxMergeDepth = 16
)

// value is a YAML node and the path to it. The zero value is a key that is absent.
//
// Our sections are read from nodes, not decoded into structs, because decoding
// drops empty list items, refuses repeated fields and rewrites 010 as 8.
type value struct {
	*yaml.Node
	path string
}

func (v value) place() Place { return Place{Path: cmp.Or(v.path, wholeFile), Line: v.Line} }

func (v value) isNull() bool {
	return v.Node == nil || v.Kind == yaml.ScalarNode && v.ShortTag() == "!!null"
}

func resolve(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

// pair is one key of a mapping.
type pair struct {
	key string
	// at is the key itself, whose line a value that is a block does not share.
	at, value value
}

// pairs returns a mapping's keys in order, repeats included, with merge keys resolved.
func (r *reader) pairs(mapping value) []pair {
	if mapping.Kind != yaml.MappingNode {
		r.fail(mapping, "Invalid value: must be a map of keys to values")
		return nil
	}
	if len(mapping.Content)/2 > maxKeys {
		r.fail(mapping, "Too many: a map has more than the limit of %d keys", maxKeys)
		return nil
	}
	var pairs []pair
	var merged []*yaml.Node
	for entry := range slices.Chunk(mapping.Content, 2) {
		key, node := resolve(entry[0]), resolve(entry[1])
		switch {
		case key.Kind != yaml.ScalarNode:
			r.fail(value{key, mapping.path}, "Invalid key: must be plain text")
		case key.ShortTag() != "!!merge":
			path := strings.TrimPrefix(mapping.path+"."+printable.Text(shorten(key.Value)), ".")
			pairs = append(pairs, pair{key: key.Value, at: value{key, path}, value: value{node, path}})
		case node.Kind == yaml.SequenceNode:
			merged = append(merged, node.Content...)
		default:
			merged = append(merged, node)
		}
	}
	return r.merge(pairs, merged, mapping.path)
}

// merge adds each source's keys, unless pairs or an earlier source has them.
func (r *reader) merge(pairs []pair, sources []*yaml.Node, path string) []pair {
	taken, counted := map[string]bool{}, 0
	for _, source := range sources {
		for ; counted < len(pairs); counted++ {
			taken[pairs[counted].key] = true
		}
		if r.mergeDepth++; r.mergeDepth > maxMergeDepth {
			r.fail(value{source, path}, "merge keys are nested deeper than the limit of %d", maxMergeDepth)
		} else {
			pairs = append(pairs, slices.DeleteFunc(r.pairs(value{resolve(source), path}), func(p pair) bool { return taken[p.key] })...)
		}
		r.mergeDepth--
	}
	return pairs
}

// unique returns pairs without the repeats of a key, which it reports.
func (r *reader) unique(pairs []pair) []pair {
	firstLine := map[string]int{}
	return slices.DeleteFunc(pairs, func(p pair) bool {
		line, seen := firstLine[p.key]
		if seen {
			r.fail(p.at, "Duplicate key: line %d has it too", line)
		} else {
			firstLine[p.key] = p.at.Line
		}
		return seen
	})
}

// object reads a mapping that may have only the known keys.
func (r *reader) object(mapping value, known ...string) (map[string]value, bool) {
	return r.knownKeys(r.pairs(mapping), known), mapping.Kind == yaml.MappingNode
}

func (r *reader) knownKeys(pairs []pair, known []string) map[string]value {
	values := map[string]value{}
	for _, p := range r.unique(pairs) {
		if slices.Contains(known, p.key) {
			values[p.key] = p.value
		} else if !r.gaveUp() {
			r.fail(p.at, "Unknown key: %s", suggest(p.key, known))
		}
	}
	return values
}

func suggest(key string, known []string) string {
	if name := nearest.Name(key, known); name != "" {
		return fmt.Sprintf("did you mean %q?", name)
	}
	return "the keys here are " + strings.Join(known, ", ")
}

// items yields each item of a list with its path. Null is an empty list.
func (r *reader) items(list value) iter.Seq[value] {
	return func(yield func(value) bool) {
		if list.isNull() {
			return
		}
		if list.Kind != yaml.SequenceNode {
			r.fail(list, `Invalid value: must be a list, with "- " before each item`)
			return
		}
		for i, node := range list.Content {
			if r.gaveUp() || !yield(value{resolve(node), fmt.Sprintf("%s[%d]", list.path, i)}) {
				return
			}
		}
	}
}

// pastedMarks would become part of a value, which then matches nothing.
var pastedMarks = regexp.MustCompile(`^[“”„‘’]|[\x{a0}\x{200b}\x{feff}]`)

// text returns a scalar as it was typed. hint says what to write in place of nothing.
func (r *reader) text(scalar value, hint string) (string, bool) {
	switch {
	case scalar.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(scalar.Tag, "!!"):
		// YAML takes the start of `!= Failed` for a tag, and would leave the opposite of what was meant.
		r.fail(scalar, "Invalid value: %q is neither a value nor an operator. Only `except`, in %s, leaves objects out", shorten(scalar.Tag), fieldSection)
	case scalar.isNull():
		r.fail(scalar, "Required value: %s", hint)
	case scalar.Kind != yaml.ScalarNode:
		r.fail(scalar, "Invalid value: must be one value, not a list or a map")
	case pastedMarks.MatchString(scalar.Value):
		r.fail(scalar, "Invalid value: %+q: it has a curly quote or an invisible character, as pasted text may: type it again", shorten(scalar.Value))
	default:
		return scalar.Value, true
	}
	return "", false
}

// readList converts each text of a list, or the one text that stands for a list of one.
func readList[T any](r *reader, list value, hint string, convert func(string) (T, error)) []T {
	if list.Node == nil {
		return nil
	}
	items := slices.Values([]value{list})
	if list.Kind == yaml.SequenceNode {
		items = r.items(list)
		if len(list.Content) == 0 {
			r.fail(list, "Invalid value: an empty list could mean all or none. Remove the key, or %s", hint)
		}
	}
	var converted []T
	for item := range items {
		if result, ok := readOne(r, item, hint, convert); ok {
			converted = append(converted, result)
		}
	}
	return converted
}

func readOne[T any](r *reader, scalar value, hint string, convert func(string) (T, error)) (result T, ok bool) {
	text, ok := r.text(scalar, hint)
	if !ok {
		return result, false
	}
	result, err := convert(text)
	if err != nil {
		r.fail(scalar, "%v", err)
	}
	return result, err == nil
}

// invalid words the error of a convert function.
func invalid(text, format string, args ...any) error {
	return fmt.Errorf("%s: %q: %s", "Invalid value", shorten(text), printable.Text(fmt.Sprintf(format, args...)))
}
