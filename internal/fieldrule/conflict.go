package fieldrule

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/velero-policies/velero-policies/pkg/policy"
)

// Conflicts finds rules whose exceptions cancel. Rules add up, so "all but the
// failed Pods" beside "all but the finished Pods" would take every Pod.
func Conflicts(rules []*Rule) []error {
	var problems []error
	earlier := map[schema.GroupResource][]*Rule{}
	for _, rule := range rules {
		if len(rule.except) == 0 {
			continue
		}
		for _, other := range earlier[rule.Resource] {
			if takesBack(other, rule) || takesBack(rule, other) {
				problems = append(problems, fmt.Errorf(
					"%s: its exception and that of %s cancel each other: selectors for %s add up, so one takes what the other leaves out. %s",
					rule.Place, other.Place, rule.Resource, howToJoin(other, rule)))
				break
			}
		}
		earlier[rule.Resource] = append(earlier[rule.Resource], rule)
	}
	return problems
}

// takesBack reports whether wide surely defeats an exception of narrow. Rules
// that merely overlap are fine, and so is a narrow rule that brings back part
// of what a wide one leaves out.
func takesBack(wide, narrow *Rule) bool {
	if !covers(wide.fields, narrow.fields) {
		return false
	}
	sameFields := covers(narrow.fields, wide.fields)
	for _, left := range narrow.except {
		alsoLeft := wide.except.on(left.field)
		if alsoLeft != nil && alsoLeft.includes(left) {
			continue
		}
		onlyThisField := alsoLeft != nil && len(wide.except) == 1 && narrow.fields.on(left.field) == nil
		if sameFields || onlyThisField {
			return true
		}
	}
	return false
}

// covers reports whether wide holds for every object for which narrow does.
func covers(wide, narrow conditions) bool {
	for _, w := range wide {
		if n := narrow.on(w.field); n == nil || !w.includes(n) {
			return false
		}
	}
	return true
}

// includes reports whether c holds for each of other's values. A glob is
// compared as text, which is right for "app-*" against "app-web-*".
func (c *condition) includes(other *condition) bool {
	for _, value := range other.values {
		if !c.holds(value) && (other.literal.Has(value) || !slices.Contains(c.values, value)) {
			return false
		}
	}
	return true
}

// howToJoin shows the one exception that leaves out what both rules meant to.
func howToJoin(a, b *Rule) string {
	var both []policy.FieldValues
	for _, c := range slices.Concat(a.except, b.except) {
		both = append(both, policy.FieldValues{Field: c.field, Values: c.values})
	}
	joined, _ := compileConditions(both) // Each half has compiled before.

	var terms []string
	for _, c := range b.fields {
		if len(c.values) == 1 && a.fields.on(c.field) != nil {
			terms = append(terms, equal(c.field, c.values[0]))
		}
	}
	for _, c := range joined {
		for _, value := range c.values {
			terms = append(terms, notEqual(c.field, value))
		}
	}
	flag := flagText(b.Resource.String() + ":" + strings.Join(terms, ","))
	if len(joined) > 1 {
		return "An entry's except takes one field, so join them in one flag: " + flag
	}
	return fmt.Sprintf("Join them in one entry, with except: %s, or in one flag: %s", joined, flag)
}
