package fieldrule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gobwas/glob"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/velero-policies/velero-policies/internal/nameglob"
	"github.com/velero-policies/velero-policies/pkg/policy"
)

// condition holds when its field has any of its values.
type condition struct {
	field string
	// values are the distinct values and globs, in the order given.
	values  []string
	literal sets.Set[string]
	globs   []glob.Glob
}

// conditions has one condition a field, in the order of the fields' names.
type conditions []*condition

func compileConditions(given []policy.FieldValues) (conditions, []error) {
	byField := map[string][]string{}
	for _, g := range given {
		byField[g.Field] = append(byField[g.Field], g.Values...)
	}
	var list conditions
	var errs []error
	for _, field := range sets.List(sets.KeySet(byField)) {
		c, err := compileCondition(field, byField[field])
		if err != nil {
			errs = append(errs, err)
			continue
		}
		list = append(list, c)
	}
	return list, errs
}

func compileCondition(field string, values []string) (*condition, error) {
	// A selector has no way to escape anything in a field's name.
	if field == "" || strings.ContainsAny(field, `,=!\`) || strings.ContainsFunc(field, invisible) {
		return nil, fmt.Errorf("%q is not the name of a field, such as status.phase", field)
	}
	c := &condition{field: field, literal: sets.New[string]()}
	seen := sets.New[string]()
	for _, value := range values {
		if seen.Has(value) {
			continue
		}
		seen.Insert(value)
		c.values = append(c.values, value)

		switch isGlob := strings.ContainsAny(value, "*?[{"); {
		case isGlob && field == nameField:
			compiled, err := nameglob.Compile(value)
			if err != nil {
				return nil, fmt.Errorf("%s: %q is not a valid glob: %w", field, value, err)
			}
			c.globs = append(c.globs, compiled)
		case isGlob && field == namespaceField:
			return nil, fmt.Errorf("%s takes no glob such as %q: use --include-namespaces or --exclude-namespaces", field, value)
		default:
			c.literal.Insert(value)
		}
	}
	return c, nil
}

func (c *condition) holds(value string) bool {
	return c.literal.Has(value) || slices.ContainsFunc(c.globs, func(g glob.Glob) bool { return g.Match(value) })
}

// exact returns the values that are not globs, in a slice of the caller's own.
func (c *condition) exact() []string {
	return slices.DeleteFunc(slices.Clone(c.values), func(value string) bool { return !c.literal.Has(value) })
}

func (list conditions) on(field string) *condition {
	for _, c := range list {
		if c.field == field {
			return c
		}
	}
	return nil
}

// String writes the conditions as a policy file would, in YAML's flow style.
func (list conditions) String() string {
	parts := make([]string, len(list))
	for i, c := range list {
		parts[i] = c.field + ": [" + Quote(c.values) + "]"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// Quote lists values for a message: each one quoted, and a long list cut short.
func Quote(values []string) string {
	const most = 20
	var quoted []string
	for _, value := range values[:min(len(values), most)] {
		quoted = append(quoted, strconv.Quote(value))
	}
	text := strings.Join(quoted, ", ")
	if len(values) > most {
		text += fmt.Sprintf(" and %d more", len(values)-most)
	}
	return text
}

func equal(field, value string) string { return fields.OneTermEqualSelector(field, value).String() }

func notEqual(field, value string) string {
	return fields.OneTermNotEqualSelector(field, value).String()
}
