package policy

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/velero-policies/velero-policies/internal/yamlfile"
)

const (
	jobSection   = "jobRestorePolicies"
	fieldSection = "fieldSelectorPolicies"
)

var (
	backupOnlyKeys = []string{fieldSection, "volumePolicies", "includeExcludePolicy"}
	topLevelKeys   = append([]string{"version", jobSection, "clusterScopedFilterPolicy", "namespacedFilterPolicies"}, backupOnlyKeys...)
)

// Read reads a whole policy file, and has Velero check its own sections. The
// error holds every problem, one a line, each with its path and line number.
func Read(data []byte) (Sections, error) {
	documents, err := yamlfile.Parse(data)
	if err != nil {
		return Sections{}, err
	}
	if len(documents) == 0 {
		return Sections{}, errors.New("the file is empty: a policy starts with `version: v1`")
	}
	r := &reader{sections: Sections{present: slices.ContainsFunc(documents, hasSectionKey)}}
	r.readTopLevel(documents[0])
	for _, extra := range documents[1:] {
		r.readExtraDocument(extra)
	}
	if !r.sections.present && !utf8.Valid(data) {
		r.failAt(Place{Path: wholeFile}, "Velero reads a file that has only its own sections as UTF-8: save it in that encoding")
	}
	// Velero parses the file again, which a refusal at a limit should not wait for.
	if !r.gaveUp() && r.selectorCount <= maxSelectors && documents[0].Kind == yaml.MappingNode {
		r.checkStockSections(data)
	}
	if err := r.err(); err != nil {
		return Sections{}, err
	}
	return r.sections, nil
}

func (r *reader) readTopLevel(document *yaml.Node) {
	file := value{Node: document}
	keys, ok := r.object(file, topLevelKeys...)
	if !ok {
		return
	}
	if version, ok := keys["version"]; !ok {
		r.fail(file, "Required value: add `version: v1`")
	} else if version.Value != "v1" {
		r.fail(version, `Unsupported value: %q: supported values: "v1"`, shorten(version.Value))
	}
	r.readJobRules(keys[jobSection])
	r.readFieldEntries(keys[fieldSection])
	for _, key := range backupOnlyKeys {
		if section := keys[key]; !section.isNull() && len(section.Content) > 0 {
			r.sections.BackupOnly = append(r.sections.BackupOnly, key)
		}
	}
}

func (r *reader) readExtraDocument(document *yaml.Node) {
	switch extra := (value{Node: document}); {
	case extra.isNull(): // a trailing ---
	case r.sections.present:
		r.fail(extra, "a second YAML document starts here: remove the --- and put all sections in one document")
	default:
		r.warn(extra.place(), "Velero ignores this second YAML document")
	}
}

// hasOurSections reports whether the strict rules apply to a file. One that
// cannot be parsed counts if it names a section, since Velero reads no further
// than the first document and would drop the rest without a word.
func hasOurSections(data []byte) bool {
	documents, err := yamlfile.Parse(data)
	if err != nil {
		return yamlfile.Mentions(data, jobSection) || yamlfile.Mentions(data, fieldSection)
	}
	return slices.ContainsFunc(documents, hasSectionKey)
}

func hasSectionKey(document *yaml.Node) bool {
	return document.Kind == yaml.MappingNode && slices.ContainsFunc(new(reader).pairs(value{Node: document}), func(p pair) bool {
		return strings.EqualFold(p.key, jobSection) || strings.EqualFold(p.key, fieldSection)
	})
}
