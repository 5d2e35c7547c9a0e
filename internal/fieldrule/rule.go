// Package fieldrule holds what can be known about field selectors without a
// cluster: their syntax on the command line, what they mean, when they
// contradict each other, and which requests answer them most cheaply.
package fieldrule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/velero-policies/velero-policies/pkg/policy"
)

// The two fields that every object has, and that we can read ourselves.
const (
	nameField      = "metadata.name"
	namespaceField = "metadata.namespace"
)

// Rule is an entry that is ready for use. It selects the objects for which all
// of its fields hold and none of its exceptions does.
type Rule struct {
	Place policy.Place
	// Resource is as the user named it, in lower case, until Bind replaces it.
	Resource schema.GroupResource

	fields, except conditions
}

// Check returns every problem of the entries that shows without a cluster.
func Check(entries []policy.FieldEntry) []error {
	rules, problems := Compile(entries)
	return append(problems, Conflicts(rules)...)
}

// Compile turns entries into rules. An entry with a problem gives no rule.
func Compile(entries []policy.FieldEntry) (rules []*Rule, problems []error) {
	for _, entry := range entries {
		rule, errs := compile(entry)
		for _, err := range errs {
			problems = append(problems, fmt.Errorf("%s: %w", entry.Place, err))
		}
		if len(errs) == 0 {
			rules = append(rules, rule)
		}
	}
	return rules, problems
}

func compile(entry policy.FieldEntry) (*Rule, []error) {
	name := strings.TrimSpace(entry.Resource)
	if group := strings.TrimSpace(entry.Group); group != "" {
		name += "." + group
	}
	rule := &Rule{Place: entry.Place, Resource: schema.ParseGroupResource(strings.ToLower(name))}

	var fieldErrs, exceptErrs []error
	rule.fields, fieldErrs = compileConditions(entry.Fields)
	rule.except, exceptErrs = compileConditions(entry.Except)
	errs := slices.Concat(fieldErrs, exceptErrs)
	if err := selectable(rule.Resource); err != nil {
		errs = append(errs, err)
	}
	return rule, errs
}

// selectable refuses the resources for which Velero's collector would never
// send the selector. It knows their other names, so that it needs no discovery.
func selectable(resource schema.GroupResource) error {
	name := resource.String()
	switch {
	case resource.Resource == "" || strings.ContainsFunc(name, invisible):
		return fmt.Errorf("%q is not the name of a resource", name)
	case slices.Contains([]string{"namespaces", "namespace", "ns"}, name):
		return errors.New("namespaces cannot be selected by field: use --include-namespaces or --exclude-namespaces")
	case name == "events.k8s.io" || resource.Group == "events.k8s.io":
		return errors.New(`events are backed up through the core group, not events.k8s.io: name the resource "events" with no group`)
	}
	return nil
}

func invisible(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }

// Bind gives the rule the resource that discovery found for it.
func (r *Rule) Bind(resource schema.GroupResource, namespaced bool) error {
	r.Resource = resource
	if !namespaced && (r.fields.on(namespaceField) != nil || r.except.on(namespaceField) != nil) {
		return fmt.Errorf("%s are cluster-scoped and have no %s", resource, namespaceField)
	}
	return selectable(resource)
}

// Admits reports whether the rule can select an object of this namespace and
// name. Only the API server can judge the other fields.
func (r *Rule) Admits(namespace, name string) bool {
	return r.admitsNamespace(namespace) && r.admits(nameField, name)
}

// admitsNamespace reports whether the rule can select anything in a namespace.
func (r *Rule) admitsNamespace(namespace string) bool { return r.admits(namespaceField, namespace) }

func (r *Rule) admits(field, value string) bool {
	wanted, unwanted := r.fields.on(field), r.except.on(field)
	return (wanted == nil || wanted.holds(value)) && (unwanted == nil || !unwanted.holds(value))
}

// Names lists the exact names that the rule asks for.
func (r *Rule) Names() []string { return r.asksFor(nameField) }

// Namespaces lists the namespaces that the rule is confined to, if it is.
func (r *Rule) Namespaces() []string { return r.asksFor(namespaceField) }

func (r *Rule) asksFor(field string) []string {
	wanted := r.fields.on(field)
	if wanted == nil {
		return nil
	}
	return slices.DeleteFunc(wanted.exact(), func(value string) bool { return !r.admits(field, value) })
}

// Probe is a selector of one term, to learn whether a resource supports Field.
type Probe struct{ Field, Selector string }

// Probes returns a probe for each field that the rule can send to the API server.
func (r *Rule) Probes() []Probe {
	var probes []Probe
	add := func(list conditions, term func(field, value string) string) {
		for _, c := range list {
			known := slices.ContainsFunc(probes, func(p Probe) bool { return p.Field == c.field })
			if values := c.exact(); len(values) > 0 && !known {
				probes = append(probes, Probe{c.field, term(c.field, values[0])})
			}
		}
	}
	add(r.fields, equal)
	add(r.except, notEqual)
	return probes
}

// String describes what the rule selects, with every value quoted.
func (r *Rule) String() string {
	text := r.Resource.String()
	if len(r.fields) > 0 {
		text += " with " + r.fields.String()
	}
	if len(r.except) > 0 {
		text += " except " + r.except.String()
	}
	return text
}
