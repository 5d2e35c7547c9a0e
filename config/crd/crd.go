// Package crd embeds the generated CustomResourceDefinition of CheckpointRestoreOperator.
package crd

import (
	_ "embed"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"
)

//go:embed criu.org_checkpointrestoreoperators.yaml
var manifest []byte

// CheckpointRestoreOperator returns a new copy of the definition.
func CheckpointRestoreOperator() *apiextv1.CustomResourceDefinition {
	definition := &apiextv1.CustomResourceDefinition{}
	utilruntime.Must(yaml.UnmarshalStrict(manifest, definition))
	return definition
}
