package policy

// FieldEntry is one entry of fieldSelectorPolicies.
type FieldEntry struct {
	Place Place

	// Group and Resource are as typed: Resource may be plural, singular or
	// short, and an empty Group leaves the group to discovery.
	Group, Resource string
	// Fields must all hold. None selects the whole resource.
	Fields []FieldValues
	// Except takes objects out again. A policy file gives at most one field.
	Except []FieldValues
}

// FieldValues holds when Field has any of Values. The values are plain text,
// not yet escaped for a selector; those of metadata.name may be globs.
type FieldValues struct {
	Field  string
	Values []string
}
