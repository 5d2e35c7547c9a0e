package fieldrule

import "strings"

const (
	// maxNamedLists is where one LIST for each name stops paying: Velero's
	// client makes 100 requests a second.
	maxNamedLists = 400
	// maxSentExceptions keeps a selector within the URL limits of proxies.
	// Beyond it, names and namespaces are left out on our side.
	maxSentExceptions = 100
	// maxGetsOfAMajority is how many objects are always read one by one.
	maxGetsOfAMajority = 10
)

// Scope says where a resource is being listed.
type Scope struct {
	// Namespaced is false for a cluster-scoped resource.
	Namespaced bool
	// Namespace is empty for a LIST across the cluster.
	Namespace string
	// Namespaces counts the namespaces that the backup lists one after another.
	Namespaces int
}

// Request is one LIST, with all of its pages.
type Request struct {
	// Selector is the escaped field selector to send.
	Selector string
	// MetadataOnly asks for names first, and then for the objects that are wanted.
	MetadataOnly bool
	// Rules share the request. An object that comes back is wanted when one of them Admits it.
	Rules []*Rule
}

// Plan chooses the requests that answer the rules of one resource.
//
// A LIST for each selector returns just the wanted objects, and is the default.
// Names are matched against a metadata-only LIST instead where a selector cannot
// say them (globs), where each LIST would make the API server scan the whole
// resource, or where there would be too many LISTs.
func Plan(rules []*Rule, scope Scope) []Request {
	var lists, scans int
	for _, rule := range rules {
		if !rule.byExactName() {
			continue
		}
		if rule.scans(scope) {
			scans += rule.size()
		}
		if scope.Namespaced && rule.fields.on(namespaceField) == nil {
			lists += rule.size() * max(scope.Namespaces, 1)
		} else {
			lists += rule.size()
		}
	}
	// One LIST a namespace is the least that either plan makes.
	tooMany := lists > max(maxNamedLists, scope.Namespaces)

	type key struct {
		selector     string
		metadataOnly bool
	}
	var plan []Request
	position := map[key]int{}
	for _, rule := range rules {
		metadataOnly := !rule.sendable() || rule.byExactName() && (tooMany || scans > 1 && rule.scans(scope))
		for _, selector := range rule.selectors(scope, !metadataOnly) {
			k := key{selector, metadataOnly}
			if _, found := position[k]; !found {
				position[k] = len(plan)
				plan = append(plan, Request{Selector: selector, MetadataOnly: metadataOnly})
			}
			request := &plan[position[k]]
			request.Rules = append(request.Rules, rule)
		}
	}
	return plan
}

// WorthListingWhole reports whether to repeat a metadata-only LIST in full,
// rather than GET each wanted object. That sends at most twice the objects, and
// spares a rule such as "all but helm-*" one request for nearly every object.
func WorthListingWhole(wanted, listed int) bool {
	return wanted > maxGetsOfAMajority && 2*wanted >= listed
}

func (r *Rule) byExactName() bool {
	names := r.fields.on(nameField)
	return names != nil && len(names.globs) == 0
}

// scans reports whether a LIST by name reads every object of the resource,
// which it does when no namespace completes the object's key.
func (r *Rule) scans(scope Scope) bool {
	return scope.Namespaced && scope.Namespace == "" && r.fields.on(namespaceField) == nil
}

// sendable reports whether selectors can say all that the rule does.
func (r *Rule) sendable() bool {
	if r.fields.on(nameField) != nil {
		return r.byExactName()
	}
	for _, c := range r.except {
		if len(c.globs) > 0 || c.tooLongToSend() {
			return false
		}
	}
	return true
}

func (c *condition) tooLongToSend() bool {
	return (c.field == nameField || c.field == namespaceField) && c.literal.Len() > maxSentExceptions
}

// size is the number of selectors that the rule's lists multiply out to.
func (r *Rule) size() int {
	size := 1
	for _, c := range r.fields {
		size *= len(c.values)
	}
	return size
}

// selectors multiplies the rule's lists out, since a selector has no "or".
func (r *Rule) selectors(scope Scope, withNames bool) []string {
	if scope.Namespace != "" && !r.admitsNamespace(scope.Namespace) {
		return nil
	}
	selectors := []string{""}
	for _, c := range r.fields {
		values := r.asksFor(c.field)
		switch {
		case c.field == nameField && !withNames:
			continue
		case c.field == namespaceField && scope.Namespace != "":
			values = []string{scope.Namespace}
		}
		var longer []string
		for _, selector := range selectors {
			for _, value := range values {
				longer = append(longer, selector+","+equal(c.field, value))
			}
		}
		selectors = longer
	}

	var exceptions strings.Builder
	for _, c := range r.except {
		if c.tooLongToSend() {
			continue
		}
		for _, value := range c.exact() {
			exceptions.WriteString("," + notEqual(c.field, value))
		}
	}
	for i := range selectors {
		selectors[i] = strings.TrimPrefix(selectors[i]+exceptions.String(), ",")
	}
	return selectors
}
