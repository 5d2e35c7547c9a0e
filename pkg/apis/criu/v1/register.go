// Package v1 holds the criu.org/v1 CheckpointRestoreOperator resource, which
// says how long the kubelet's checkpoint archives stay on a node.
//
// +kubebuilder:object:generate=true
// +groupName=criu.org
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is the kind of a CheckpointRestoreOperator.
const Kind = "CheckpointRestoreOperator"

// SchemeGroupVersion is the API group and version of this package's types.
var SchemeGroupVersion = schema.GroupVersion{Group: "criu.org", Version: "v1"}

// AddToScheme registers this package's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(SchemeGroupVersion, &CheckpointRestoreOperator{}, &CheckpointRestoreOperatorList{})
	metav1.AddToGroupVersion(scheme, SchemeGroupVersion)
	return nil
}
