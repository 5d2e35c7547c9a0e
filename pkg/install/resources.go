package install

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// resource names one of the objects that an installation may hold.
type resource struct{ kind, name string }

var (
	server    = resource{"Deployment", "velero"}
	nodeAgent = resource{"DaemonSet", "node-agent"}
)

// index returns the resource's place in the list, or -1.
func (r resource) index(list *unstructured.UnstructuredList) int {
	return slices.IndexFunc(list.Items, func(item unstructured.Unstructured) bool {
		return item.GetKind() == r.kind && item.GetName() == r.name
	})
}

// find returns a typed copy of a resource, or nil if the list lacks it.
func find[T any](list *unstructured.UnstructuredList, r resource) (*T, error) {
	i := r.index(list)
	if i < 0 {
		return nil, nil
	}
	object := new(T)
	return object, runtime.DefaultUnstructuredConverter.FromUnstructured(list.Items[i].Object, object)
}

// manifestOf drops the empty status, which the API server refuses on a CRD.
func manifestOf(object runtime.Object) (unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	delete(fields, "status")
	return unstructured.Unstructured{Object: fields}, err
}
