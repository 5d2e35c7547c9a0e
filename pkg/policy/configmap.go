package policy

import (
	"fmt"
	"maps"
	"slices"

	corev1api "k8s.io/api/core/v1"

	"github.com/velero-policies/velero-policies/internal/printable"
)

// FromConfigMap reads the policy file in a ConfigMap, and returns with it the
// ConfigMap for Velero to read its own sections from. A file that has none of
// our sections is passed on untouched and unchecked.
func FromConfigMap(configMap *corev1api.ConfigMap) (Sections, *corev1api.ConfigMap, error) {
	files := map[string][]byte{}
	maps.Copy(files, configMap.BinaryData)
	for key, text := range configMap.Data {
		files[key] = []byte(text)
	}
	if len(configMap.Data) == 1 && !slices.ContainsFunc(slices.Collect(maps.Values(files)), hasOurSections) {
		return Sections{}, configMap, nil
	}

	name, keys := configMap.Namespace+"/"+configMap.Name, slices.Sorted(maps.Keys(files))
	if len(keys) != 1 {
		return Sections{}, nil, fmt.Errorf("illegal resource policies %s configmap: it must have exactly one key, the policy file, but has %d %q. "+
			"Put all sections in one file, and create the ConfigMap with one --from-file", printable.Text(name), len(keys), keys)
	}
	file := files[keys[0]]
	sections, err := Read(file)
	if err != nil {
		return Sections{}, nil, fmt.Errorf("key %q of ConfigMap %s is not a valid policy:\n%w", keys[0], printable.Text(name), err)
	}
	// kubectl puts a UTF-16 file in binaryData, where Velero does not look.
	return sections, &corev1api.ConfigMap{ObjectMeta: configMap.ObjectMeta, Data: map[string]string{keys[0]: string(file)}}, nil
}
