package policycheck

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	corev1api "k8s.io/api/core/v1"

	"github.com/velero-policies/velero-policies/internal/checkpointmanifest"
	"github.com/velero-policies/velero-policies/internal/yamlfile"
	"github.com/velero-policies/velero-policies/pkg/policy"
)

// object is one document of a manifest.
type object struct {
	Kind       string
	Metadata   struct{ Name, Namespace string }
	Data       map[string]yaml.Node
	BinaryData map[string]string `yaml:"binaryData"`

	// text is the document, and linesBefore is where in the file it starts.
	text        []byte
	linesBefore int
	err         error
}

var documentStart = regexp.MustCompile(`(?m)^---`)

// manifestObjects decodes and splits a file as kubectl does. It returns nil for
// a file that is no manifest, or whose syntax the policy reader has better words for.
func manifestObjects(data []byte) []object {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || len(data) > yamlfile.MaxSize || !bytes.Contains(text, []byte("kind")) {
		return nil
	}
	var objects []object
	start, line := 0, 0
	for _, end := range append(documentStart.FindAllIndex(text, -1), []int{len(text)}) {
		o := object{text: text[start:end[0]], linesBefore: line}
		start, line = end[0], line+bytes.Count(o.text, []byte("\n"))
		var document yaml.Node
		if yaml.Unmarshal(o.text, &document) != nil {
			return nil
		}
		if document.IsZero() || document.Content[0].ShortTag() == "!!null" {
			continue
		}
		if o.err = document.Decode(&o); o.Kind == "" && len(objects) == 0 {
			return nil
		}
		objects = append(objects, o)
	}
	return objects
}

// atLine puts blank lines ahead of a part of a file, so that its reader reports the file's own line numbers.
func atLine(linesBefore int, part []byte) []byte {
	return append(bytes.Repeat([]byte("\n"), linesBefore), part...)
}

func (o object) check() (report Report) {
	switch {
	case o.err != nil:
		report.Problems = []string{strings.Join(strings.Fields(o.err.Error()), " ")}
	case o.Kind == "ConfigMap":
		report = o.checkConfigMap()
	case o.Kind == "CheckpointRestoreOperator":
		_, err := checkpointmanifest.Read(atLine(o.linesBefore, o.text))
		report.Problems = lines(err)
	default:
		report.Problems = []string{fmt.Sprintf(`kind: Unsupported value: %q: supported values: "ConfigMap", "CheckpointRestoreOperator"`, o.Kind)}
	}
	report.Object = strings.TrimSpace(o.Kind + " " + o.Metadata.Name)
	return report
}

func (o object) checkConfigMap() Report {
	configMap := &corev1api.ConfigMap{Data: map[string]string{}, BinaryData: map[string][]byte{}}
	configMap.Name, configMap.Namespace = o.Metadata.Name, o.Metadata.Namespace
	var file []byte
	for key, encoded := range o.BinaryData {
		var err error
		if file, err = base64.StdEncoding.DecodeString(encoded); err != nil {
			return Report{Problems: []string{fmt.Sprintf("binaryData.%s: %v", key, err)}}
		}
		configMap.BinaryData[key] = file
	}
	for key, node := range o.Data {
		if node.Kind != yaml.ScalarNode {
			return Report{Problems: []string{fmt.Sprintf("data.%s (line %d): must be text: put | after the colon", key, o.linesBefore+node.Line)}}
		}
		configMap.Data[key], file = node.Value, []byte(node.Value)
		if node.Style&yaml.LiteralStyle != 0 {
			file = atLine(o.linesBefore+node.Line, file)
		}
	}
	if len(o.Data)+len(o.BinaryData) != 1 {
		if _, _, err := policy.FromConfigMap(configMap); err != nil {
			return Report{Problems: lines(err)}
		}
	}
	return checkPolicy(file)
}
