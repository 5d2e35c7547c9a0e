// Package checkpointmanifest reads a CheckpointRestoreOperator strictly, from a
// file or from the API server. A key that is not understood may be the one that
// was meant to protect an archive, so it is an error.
package checkpointmanifest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/velero-policies/velero-policies/config/crd"
	"github.com/velero-policies/velero-policies/internal/nearest"
	"github.com/velero-policies/velero-policies/internal/retention"
	criuv1 "github.com/velero-policies/velero-policies/pkg/apis/criu/v1"
)

var schema = sync.OnceValue(func() *apiextv1.JSONSchemaProps {
	return crd.CheckpointRestoreOperator().Spec.Versions[0].Schema.OpenAPIV3Schema
})

// Resource is a valid CheckpointRestoreOperator.
type Resource struct {
	Spec     criuv1.CheckpointRestoreOperatorSpec
	Policies *retention.Policies
}

// Decode checks the content of an unstructured object. It returns either the resource or every problem.
func Decode(object map[string]any) (*Resource, field.ErrorList) {
	object = runtime.DeepCopyJSON(object)
	// The API server checks these two, and no rule reads them.
	delete(object, "metadata")
	delete(object, "status")

	c := &checker{misshapen: sets.New[string]()}
	c.keys(nil, object, schema())
	for _, fixed := range [][2]string{{"apiVersion", criuv1.SchemeGroupVersion.String()}, {"kind", criuv1.Kind}} {
		if key, want := fixed[0], fixed[1]; object[key] != want {
			got, _ := object[key].(string)
			c.add(field.NotSupported(field.NewPath(key), got, []string{want}))
		}
	}

	resource := &Resource{}
	text, err := json.Marshal(object["spec"])
	if err == nil {
		err = json.Unmarshal(text, &resource.Spec)
	}
	if err != nil {
		return nil, append(c.problems, field.InternalError(field.NewPath("spec"), err))
	}
	policies, problems := retention.Compile(resource.Spec)
	for _, problem := range problems {
		c.add(problem)
	}
	if len(c.problems) > 0 {
		return nil, c.problems
	}
	resource.Policies = policies
	return resource, nil
}

// checker compares values with the schema. It drops those that do not fit, so that the rest can still be checked.
type checker struct {
	problems  field.ErrorList
	misshapen sets.Set[string]
}

// add leaves out a problem that only follows from a value having been dropped.
func (c *checker) add(problem *field.Error) {
	if !c.misshapen.Has(problem.Field) && !c.misshapen.Has(parentOf(problem.Field)) {
		c.problems = append(c.problems, problem)
	}
}

func parentOf(path string) string { return path[:max(0, strings.LastIndexAny(path, ".["))] }

func (c *checker) keys(at *field.Path, object map[string]any, want *apiextv1.JSONSchemaProps) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if property, known := want.Properties[key]; known {
			object[key] = c.value(at.Child(key), object[key], &property)
			continue
		}
		delete(object, key)
		c.add(unknownKey(at, key, slices.Sorted(maps.Keys(want.Properties))))
	}
}

func unknownKey(at *field.Path, key string, known []string) *field.Error {
	advice := "the keys here are " + strings.Join(known, ", ")
	if guess := nearest.Name(key, known); guess != "" {
		advice = fmt.Sprintf("did you mean %s?", guess)
	}
	return field.Forbidden(at.Child(plainKey(key)), "unknown key: "+advice)
}

// plainKey quotes a key that would be hard to tell from its path, or could steer a terminal.
func plainKey(key string) string {
	if key != "" && strconv.Quote(key) == `"`+key+`"` && !strings.ContainsAny(key, " .[") {
		return key
	}
	return strconv.Quote(key)
}

func (c *checker) value(at *field.Path, value any, want *apiextv1.JSONSchemaProps) any {
	var fits bool
	switch value := value.(type) {
	case nil: // The API server takes null for unset.
		fits = true
	case map[string]any:
		if fits = want.Type == "object"; fits {
			c.keys(at, value, want)
		}
	case []any:
		if fits = want.Type == "array"; fits {
			for i := range value {
				value[i] = c.value(at.Index(i), value[i], want.Items.Schema)
			}
		}
	case bool:
		fits = want.Type == "boolean"
	case string:
		fits = want.Type == "string" || want.XIntOrString
	case int64:
		fits = want.Type == "integer" || want.XIntOrString
	case float64:
		fits = want.XIntOrString
	}
	if fits {
		return value
	}
	c.add(field.TypeInvalid(at, field.OmitValueType{}, "must be "+shapes[want.Type]))
	c.misshapen.Insert(at.String())
	return nil
}

var shapes = map[string]string{
	"object":  "a set of keys, with no - before them",
	"array":   "a list, with a - before each item",
	"boolean": "true or false, without quotes",
	"string":  "text: put it in quotes",
	"integer": "a whole number, without quotes",
	"":        "one value with its unit",
}
