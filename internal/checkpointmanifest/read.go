package checkpointmanifest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/velero-policies/velero-policies/internal/yamlfile"
)

const maxProblems = 100

// Read reads a manifest as kubectl would, in UTF-8 or UTF-16. The error holds
// every problem, one a line, each with its path and line number.
func Read(data []byte) (*Resource, error) {
	document, err := onlyDocument(data)
	if err != nil {
		return nil, err
	}
	places := lines{}
	problems := places.note(nil, document, 0)
	object, err := toObject(document)
	if err != nil {
		return nil, yamlfile.SyntaxError(err, data)
	}
	resource, more := Decode(object)
	if problems = slices.Concat(problems, checkMetadata(object), more); len(problems) > 0 {
		return nil, places.report(problems)
	}
	return resource, nil
}

// checkMetadata catches a key of the spec that has slipped under metadata.
func checkMetadata(object map[string]any) (problems field.ErrorList) {
	metadata, _ := object["metadata"].(map[string]any)
	known := slices.DeleteFunc(slices.Sorted(maps.Keys(metav1.ObjectMeta{}.SwaggerDoc())), func(key string) bool { return key == "" })
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		if !slices.Contains(known, key) {
			problems = append(problems, unknownKey(field.NewPath("metadata"), key, known))
		}
	}
	return problems
}

func onlyDocument(data []byte) (*yaml.Node, error) {
	documents, err := yamlfile.Parse(data)
	// A stray --- leaves an empty document.
	documents = slices.DeleteFunc(documents, func(document *yaml.Node) bool { return document.Tag == "!!null" })
	switch {
	case err != nil:
		return nil, err
	case len(documents) == 0:
		return nil, errors.New("the file is empty: it must hold one CheckpointRestoreOperator")
	case documents[0].Kind != yaml.MappingNode:
		return nil, errors.New("the file is not a manifest: it must start with `apiVersion: criu.org/v1`")
	case len(documents) > 1:
		return nil, fmt.Errorf("line %d: a second YAML document starts here: the file must hold one CheckpointRestoreOperator", documents[1].Line)
	}
	return documents[0], nil
}

// toObject goes through kubectl's own converter, so that a value such as `no` or `010` means here what it will in the cluster.
func toObject(document *yaml.Node) (object map[string]any, err error) {
	text, err := yaml.Marshal(document)
	if err != nil {
		return nil, err
	}
	if text, err = kubeyaml.YAMLToJSON(text); err != nil {
		return nil, err
	}
	return object, utiljson.Unmarshal(text, &object)
}

// lines holds the line of each path.
type lines map[string]int

// note walks the file as written, and returns the keys that appear twice.
func (l lines) note(at *field.Path, node *yaml.Node, depth int) (problems field.ErrorList) {
	const deepestField = 4
	if depth == deepestField {
		return nil
	}
	for i, child := range node.Content {
		path, line := at.Index(i), child.Line
		if node.Kind == yaml.MappingNode {
			if i%2 == 0 {
				continue
			}
			path, line = at.Child(plainKey(node.Content[i-1].Value)), node.Content[i-1].Line
		}
		if first, twice := l[path.String()]; twice {
			problems = append(problems, field.Forbidden(path, fmt.Sprintf("the key is already set on line %d", first)))
		} else {
			problems = append(problems, l.note(path, child, depth+1)...)
		}
		l[path.String()] = line
	}
	return problems
}

// of falls back on the nearest parent for a key that is missing, or comes through an alias.
func (l lines) of(path string) int {
	for ; path != ""; path = parentOf(path) {
		if line, found := l[path]; found {
			return line
		}
	}
	return 1
}

func (l lines) report(problems field.ErrorList) error {
	slices.SortStableFunc(problems, func(a, b *field.Error) int { return cmp.Compare(l.of(a.Field), l.of(b.Field)) })
	var errs []error
	for _, problem := range problems[:min(len(problems), maxProblems)] {
		errs = append(errs, fmt.Errorf("%.200s (line %d): %.400s", problem.Field, l.of(problem.Field), problem.ErrorBody()))
	}
	if more := len(problems) - maxProblems; more > 0 {
		errs = append(errs, fmt.Errorf("and %d more problems", more))
	}
	return errors.Join(errs...)
}
