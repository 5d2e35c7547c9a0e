// Package policy reads the two sections that this project adds to Velero's
// resource policy file: jobRestorePolicies and fieldSelectorPolicies.
//
// It imports nothing of Velero's, because much of Velero imports its caller.
package policy

import "fmt"

// Sections is what a policy file says beyond stock Velero's own sections.
// The zero value stands for a file that says nothing more, or for no file.
type Sections struct {
	// JobRules are the entries of jobRestorePolicies, in order.
	JobRules []JobRule
	// FieldEntries are the entries of fieldSelectorPolicies, in order.
	FieldEntries []FieldEntry
	// BackupOnly names the file's sections that a restore ignores, stock's among them.
	BackupOnly []string
	// Warnings describe what is valid but surely not meant.
	Warnings []string

	present bool
}

// Present reports whether the file has one of our sections, even an empty one.
func (s Sections) Present() bool { return s.present }

// Place says where a setting was written, so that a message can point to it.
type Place struct {
	// Path is the setting's path, such as "jobRestorePolicies[2]".
	Path string
	// Line counts from 1. It is 0 for a setting that came from no file.
	Line int
}

// String returns the path, and the line where there is one.
func (p Place) String() string {
	if p.Line == 0 {
		return p.Path
	}
	return fmt.Sprintf("%s (line %d)", p.Path, p.Line)
}
