package fieldquery

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/velero-policies/velero-policies/internal/fieldrule"
)

// Matches holds the objects that each rule selected.
type Matches map[*fieldrule.Rule]sets.Set[types.NamespacedName]

// Add records that rule selected these objects.
func (m Matches) Add(rule *fieldrule.Rule, keys ...types.NamespacedName) {
	if m[rule] == nil {
		m[rule] = sets.New[types.NamespacedName]()
	}
	m[rule].Insert(keys...)
}

// MissingNames returns the exact names that rule asks for and no key has.
func MissingNames(rule *fieldrule.Rule, keys sets.Set[types.NamespacedName]) []string {
	found := sets.New[string]()
	for key := range keys {
		found.Insert(key.Name)
	}
	var missing []string
	for _, name := range rule.Names() {
		if !found.Has(name) {
			missing = append(missing, name)
		}
	}
	return missing
}

func keyOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}
