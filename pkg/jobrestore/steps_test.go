package jobrestore

import (
	"context"
	"testing"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"github.com/vmware-tanzu/velero/pkg/kuberesource"
	batchv1api "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"github.com/velero-policies/velero-policies/internal/jobpolicy"
	"github.com/velero-policies/velero-policies/internal/jobstate"
)

func TestAJobCompletesWhereSuccessCriteriaMetIsRefused(t *testing.T) {
	// This is what the API server of Kubernetes 1.30 does.
	cluster := fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		SubResourcePatch: func(ctx context.Context, c client.Client, _ string, obj client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
			if jobstate.TrueCondition(&obj.(*batchv1api.Job).Status, batchv1api.JobSuccessCriteriaMet) != nil {
				return apierrors.NewInvalid(schema.GroupKind{Kind: "Job"}, obj.GetName(), nil)
			}
			return c.Status().Patch(ctx, obj, patch)
		},
	}).Build()
	restore := &velerov1api.Restore{}
	restore.Annotations = map[string]string{jobpolicy.GeneralAnnotation: "restore-finished"}
	log, _ := test.NewNullLogger()
	restorer, err := New(t.Context(), Config{Restore: restore, Client: cluster, Log: log})
	require.NoError(t, err)
	obj := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(`{apiVersion: batch/v1, kind: Job, metadata: {namespace: shop, name: etl},
  status: {completionTime: "2026-01-01T00:00:00Z"}}`), obj))

	item := restorer.Admit(kuberesource.Jobs, obj.DeepCopy(), "shop")
	require.True(t, item.Prepare(obj) && item.Hold(obj))
	require.NoError(t, cluster.Create(t.Context(), obj))
	item.Created(obj)

	job := &batchv1api.Job{}
	require.NoError(t, cluster.Get(t.Context(), key("shop", "etl"), job))
	assert.Empty(t, restorer.errs.Namespaces)
	assert.True(t, jobstate.IsFinished(job))
	assert.False(t, jobstate.HasMarks(job))
}
