package fieldrule

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/velero-policies/velero-policies/pkg/policy"
)

// Annotation carries the values of --field-selector on a Backup or a Schedule,
// as a JSON list of strings.
const Annotation = "velero.io/field-selectors"

// maxFlags equals the limit on the selectors of a policy file.
const maxFlags = 10_000

// EncodeAnnotation returns the annotation's value for the values of the flag.
func EncodeAnnotation(flags []string) string {
	text, _ := json.Marshal(flags) // A list of strings always encodes.
	return string(text)
}

// DecodeAnnotation returns the flag values that an object's annotations carry.
func DecodeAnnotation(annotations map[string]string) ([]string, error) {
	text, found := annotations[Annotation]
	if !found {
		return nil, nil
	}
	var flags []string
	if err := json.Unmarshal([]byte(text), &flags); err != nil {
		return nil, fmt.Errorf(`annotation %s: want a JSON list of strings, such as ["secrets:type=kubernetes.io/tls"]: %w`, Annotation, err)
	}
	return flags, nil
}

// ParseFlags reads values of the form RESOURCE:SELECTOR, one entry each.
func ParseFlags(flags []string) (entries []policy.FieldEntry, problems []error) {
	if len(flags) > maxFlags {
		return nil, []error{fmt.Errorf("--field-selector: %d selectors are over the limit of %d", len(flags), maxFlags)}
	}
	for _, flag := range flags {
		entry, err := parseFlag(flag)
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", flagText(flag), err))
			continue
		}
		entries = append(entries, entry)
	}
	return entries, problems
}

func parseFlag(flag string) (policy.FieldEntry, error) {
	resource, text, found := strings.Cut(flag, ":")
	entry := policy.FieldEntry{Place: policy.Place{Path: flagText(flag)}, Resource: resource}
	if !found || strings.Contains(resource, "=") {
		return entry, errors.New("want RESOURCE:SELECTOR, such as secrets:type=kubernetes.io/tls")
	}
	if !utf8.ValidString(flag) {
		return entry, errors.New("it is not valid UTF-8")
	}
	selector, err := fields.ParseSelector(text)
	if err != nil {
		// The parser's own message repeats the text raw, and gives "=" as "61".
		return entry, errors.New(`want FIELD=VALUE or FIELD!=VALUE, joined by commas; inside a value, write \, \= and \\`)
	}
	if selector.Empty() {
		return entry, errors.New("the selector after the colon is empty")
	}

	for _, term := range selector.Requirements() {
		values := policy.FieldValues{Field: term.Field, Values: []string{term.Value}}
		if term.Operator == selection.NotEquals {
			entry.Except = append(entry.Except, values)
			continue
		}
		// In a policy a repeated field means "or". Here, as in kubectl, it would mean "and".
		if slices.ContainsFunc(entry.Fields, func(f policy.FieldValues) bool { return f.Field == term.Field && f.Values[0] != term.Value }) {
			return entry, fmt.Errorf("%q cannot have two values at once: give one --field-selector for each", term.Field)
		}
		entry.Fields = append(entry.Fields, values)
	}
	return entry, nil
}

func flagText(value string) string { return fmt.Sprintf("--field-selector %q", value) }
