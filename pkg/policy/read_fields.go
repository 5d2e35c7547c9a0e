package policy

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// maxSelectors bounds the requests that one file can cause.
	maxSelectors = 10_000

	nameField      = "metadata.name"
	namespaceField = "metadata.namespace"

	noOperators = "a field is only ever compared with =, so give the value alone. To leave objects out, put the field under `except`"
)

var (
	entryKeys = []string{"groupResource", "fieldSelectors", "except"}
	// undottedFields are the built-in fields that an entry could take for mistyped keys of its own.
	undottedFields = []string{"type", "reason", "source", "reportingComponent"}
	fieldPath      = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
)

func (r *reader) readFieldEntries(section value) {
	for item := range r.items(section) {
		entry := r.readFieldEntry(item)
		if r.selectorCount += entry.selectorCount(); r.selectorCount > maxSelectors {
			r.fail(item, "Too many: with its lists multiplied out, the file has more than the limit of 10,000 selectors. Use a glob or a label")
			return
		}
		r.sections.FieldEntries = append(r.sections.FieldEntries, entry)
	}
}

// selectorCount is one for each combination of values, and one for each exception.
func (e FieldEntry) selectorCount() int {
	count := 1
	for _, field := range e.Fields {
		count = min(count*len(field.Values), maxSelectors+1)
	}
	for _, field := range e.Except {
		count += len(field.Values)
	}
	return count
}

func (r *reader) readFieldEntry(item value) FieldEntry {
	entry := FieldEntry{Place: item.place()}
	if item.isNull() {
		r.fail(item, "Required value: the item is empty. Remove it, or give it a groupResource")
		return entry
	}
	var own, fields []pair
	for _, p := range r.pairs(item) {
		if strings.Contains(p.key, ".") || slices.Contains(undottedFields, strings.TrimRight(p.key, "!= ")) {
			fields = append(fields, p)
		} else {
			own = append(own, p)
		}
	}
	if item.Kind != yaml.MappingNode {
		return entry
	}
	keys := r.knownKeys(own, entryKeys)
	entry.Group, entry.Resource = r.readGroupResource(item, keys["groupResource"])
	if nested := keys["fieldSelectors"]; !nested.isNull() {
		fields = append(fields, r.pairs(nested)...)
	}
	entry.Fields = r.readFields(fields)
	if except, given := keys["except"]; given {
		entry.Except = r.readExcept(except)
	}
	return entry
}

func (r *reader) readGroupResource(entry, groupResource value) (group, resource string) {
	const hint = "name the resource, as in `groupResource: {group: apps, resource: deployments}`"
	if groupResource.isNull() || groupResource.Kind != yaml.MappingNode {
		r.fail(value{entry.Node, entry.path + ".groupResource"}, "Required value: %s", hint)
		return "", ""
	}
	keys, _ := r.object(groupResource, "group", "resource")
	if !keys["group"].isNull() {
		group, _ = r.text(keys["group"], hint)
	}
	if given := keys["resource"]; given.isNull() || strings.TrimSpace(given.Value) == "" && given.Kind == yaml.ScalarNode {
		r.fail(value{groupResource.Node, groupResource.path + ".resource"}, "Required value: %s", hint)
	} else {
		resource, _ = r.text(given, hint)
	}
	return strings.TrimSpace(group), strings.TrimSpace(resource)
}

func (r *reader) readExcept(except value) []FieldValues {
	// A field that was not indented under it would select the very objects to leave out.
	if except.isNull() || except.Kind == yaml.MappingNode && len(except.Content) == 0 {
		r.fail(except, "Required value: indent one field under it, or remove it")
		return nil
	}
	fields := r.readFields(r.pairs(except))
	if len(fields) > 1 {
		r.fail(except, "Too many: it takes one field, since two would each leave objects out on their own, not together. "+
			"To spare one object, narrow the entry with fieldSelectors and give the name alone here")
	}
	return fields
}

// readFields joins the values of a field that is repeated.
func (r *reader) readFields(pairs []pair) []FieldValues {
	var fields []FieldValues
	position, seen := map[string]int{}, map[[2]string]bool{}
	for _, p := range pairs {
		r.checkFieldName(p)
		if _, known := position[p.key]; !known {
			position[p.key] = len(fields)
			fields = append(fields, FieldValues{Field: p.key})
		}
		field := &fields[position[p.key]]
		for _, text := range readList(r, p.value, `give a value, or "" to select where the field is unset`, r.fieldValueParser(p.key)) {
			if key := [2]string{p.key, text}; !seen[key] {
				seen[key] = true
				field.Values = append(field.Values, text)
			}
		}
	}
	return fields
}

func (r *reader) checkFieldName(p pair) {
	switch lower := strings.ToLower(p.key); {
	case strings.ContainsAny(p.key, "!=<>"):
		r.fail(p.at, "Invalid key: %s", noOperators)
	case !fieldPath.MatchString(p.key):
		r.fail(p.at, "Invalid key: must be the path of a field, such as status.phase")
	case p.key != lower && (lower == nameField || lower == namespaceField):
		r.fail(p.at, "Unknown key: did you mean %q?", lower)
	}
}

func (r *reader) fieldValueParser(field string) func(string) (string, error) {
	return func(text string) (string, error) {
		switch {
		case startsWithOperator(text):
			return "", invalid(text, noOperators)
		case field == namespaceField && isGlob(text):
			return "", invalid(text, "only %s takes globs. Use --include-namespaces or --exclude-namespaces", nameField)
		case field == nameField:
			_, err := r.parseGlob(text)
			return text, err
		}
		return text, nil
	}
}

func startsWithOperator(text string) bool {
	return strings.IndexAny(strings.TrimSpace(text), "!=<>") == 0
}
