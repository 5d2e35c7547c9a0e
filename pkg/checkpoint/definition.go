package checkpoint

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/config/crd"
	criuv1 "github.com/velero-policies/velero-policies/pkg/apis/criu/v1"
)

const definitionName = "checkpointrestoreoperators.criu.org"

var ourSchema = sync.OnceValue(func() *apiextv1.JSONSchemaProps {
	return crd.CheckpointRestoreOperator().Spec.Versions[0].Schema.OpenAPIV3Schema
})

func getDefinition(ctx context.Context, from client.Reader) (*apiextv1.CustomResourceDefinition, error) {
	definition := &apiextv1.CustomResourceDefinition{}
	return definition, from.Get(ctx, client.ObjectKey{Name: definitionName}, definition)
}

// waitForDefinition polls the cache, which costs the API server one watch.
func (r *reconciler) waitForDefinition(ctx context.Context) error {
	sayOnce := sync.OnceFunc(func() {
		r.log.Warnf("The CRD %s is not installed. Checkpoint retention starts once it is", definitionName)
	})
	return wait.PollUntilContextCancel(ctx, time.Second/2, true, func(ctx context.Context) (bool, error) {
		definition, err := getDefinition(ctx, r.cache)
		if apierrors.IsNotFound(err) {
			sayOnce()
		}
		return err == nil && apihelpers.IsCRDConditionTrue(definition, apiextv1.Established), nil
	})
}

// checkDefinition refuses a CRD under which the API server would drop a field of ours, dryRun above all.
func checkDefinition(served *apiextv1.CustomResourceDefinition) error {
	missing := []string{"version " + criuv1.SchemeGroupVersion.Version}
	for _, version := range served.Spec.Versions {
		if version.Name != criuv1.SchemeGroupVersion.Version || !version.Served || version.Schema == nil {
			continue
		}
		missing = missingFields("", ourSchema(), version.Schema.OpenAPIV3Schema)
		if version.Subresources == nil || version.Subresources.Status == nil {
			missing = append(missing, "the status subresource")
		}
	}
	if len(missing) == 0 {
		return nil
	}
	// The shallowest fields matter most.
	slices.SortStableFunc(missing, func(a, b string) int { return strings.Count(a, ".") - strings.Count(b, ".") })
	if shown := 4; len(missing) > shown {
		missing = append(missing[:shown], fmt.Sprintf("and %d more", len(missing)-shown))
	}
	return fmt.Errorf("the CRD %s lacks %s, so nothing is deleted: upgrade the CRD, "+
		"after checking that no resource relied on a field that was dropped", definitionName, strings.Join(missing, ", "))
}

func missingFields(at string, want, have *apiextv1.JSONSchemaProps) (missing []string) {
	if want.Items != nil && have.Items != nil {
		return missingFields(at, want.Items.Schema, have.Items.Schema)
	}
	for _, key := range slices.Sorted(maps.Keys(want.Properties)) {
		wanted := want.Properties[key]
		if had, found := have.Properties[key]; found {
			missing = append(missing, missingFields(at+key+".", &wanted, &had)...)
		} else if !ptr.Deref(have.XPreserveUnknownFields, false) {
			missing = append(missing, at+key)
		}
	}
	return missing
}
