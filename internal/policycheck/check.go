// Package policycheck checks the files that users keep their policies in, with
// the code that the server reads them with.
package policycheck

import (
	"errors"
	"fmt"
	"strings"

	"github.com/velero-policies/velero-policies/internal/fieldrule"
	"github.com/velero-policies/velero-policies/pkg/policy"
)

// Report is the verdict on one policy or resource in a file.
type Report struct {
	// Object names a manifest's object. It is empty for a plain policy file.
	Object string
	// Problems make it invalid. Each is one line.
	Problems []string
	// Sections is set for a resource policy that could be read.
	Sections *policy.Sections
}

// File checks a policy file, or each object of a manifest.
func File(data []byte) []Report {
	if objects := manifestObjects(data); objects != nil {
		reports := make([]Report, len(objects))
		for i, object := range objects {
			reports[i] = object.check()
		}
		return reports
	}
	return []Report{checkPolicy(data)}
}

func checkPolicy(data []byte) Report {
	sections, err := policy.Read(data)
	if err != nil {
		return Report{Problems: lines(err)}
	}
	return Report{Sections: &sections, Problems: lines(errors.Join(fieldrule.Check(sections.FieldEntries)...))}
}

func lines(err error) []string {
	if err == nil {
		return nil
	}
	return strings.Split(err.Error(), "\n")
}

// Summary says what a valid policy holds, so that a rule which was lost shows.
func (r Report) Summary() string {
	switch {
	case r.Sections == nil:
		return "valid"
	case !r.Sections.Present():
		return "valid, with only Velero's own sections"
	}
	return fmt.Sprintf("valid (Job rules: %d, field selector entries: %d)", len(r.Sections.JobRules), len(r.Sections.FieldEntries))
}
