package checkpoint

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	criuv1 "github.com/velero-policies/velero-policies/pkg/apis/criu/v1"
)

// resource is a CheckpointRestoreOperator as the API server holds it. The typed
// form would drop, without a word, a field that this build does not know.
type resource struct {
	*unstructured.Unstructured
	status criuv1.CheckpointRestoreOperatorStatus
}

func newObject() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(criuv1.SchemeGroupVersion.WithKind(criuv1.Kind))
	return object
}

func newResource(object *unstructured.Unstructured) *resource {
	r := &resource{Unstructured: object}
	status, _ := object.Object["status"].(map[string]any)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(status, &r.status) != nil {
		// A status that cannot be read is as good as none, and is written anew.
		r.status = criuv1.CheckpointRestoreOperatorStatus{}
	}
	return r
}

func getResource(ctx context.Context, from client.Reader, key client.ObjectKey) (*resource, error) {
	object := newObject()
	err := from.Get(ctx, key, object)
	return newResource(object), err
}

// listResources leaves out those that are being deleted.
func listResources(ctx context.Context, from client.Reader, namespace string) ([]*resource, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(criuv1.SchemeGroupVersion.WithKind(criuv1.Kind + "List"))
	err := from.List(ctx, list, client.InNamespace(namespace))
	var resources []*resource
	for i := range list.Items {
		if list.Items[i].GetDeletionTimestamp() == nil {
			resources = append(resources, newResource(&list.Items[i]))
		}
	}
	return resources, err
}

// acceptance returns the Accepted condition of the present generation, or nil.
func (r *resource) acceptance() *metav1.Condition {
	if r.status.ObservedGeneration != r.GetGeneration() {
		return nil
	}
	return meta.FindStatusCondition(r.status.Conditions, criuv1.ConditionAccepted)
}

func (r *resource) isAccepted() bool {
	accepted := r.acceptance()
	return accepted != nil && accepted.Status == metav1.ConditionTrue && r.status.PolicyChangedAt != nil
}

// saveStatus writes only a status that differs, since every write wakes every
// node. It fails with a conflict when another node has written first.
func (r *resource) saveStatus(ctx context.Context, api client.Client, status criuv1.CheckpointRestoreOperatorStatus) error {
	if equality.Semantic.DeepEqual(r.status, status) {
		return nil
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&status)
	if err != nil {
		return err
	}
	object := r.DeepCopy()
	object.Object["status"] = content
	if err := api.Status().Update(ctx, object); err != nil {
		return fmt.Errorf("writing the status of %s: %w", r.GetName(), err)
	}
	*r = *newResource(object)
	return nil
}
