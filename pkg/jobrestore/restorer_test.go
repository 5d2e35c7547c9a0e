package jobrestore

import (
	"strings"
	"testing"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"github.com/vmware-tanzu/velero/pkg/kuberesource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"
)

func TestPausingKeepsFieldsOfANewerKubernetes(t *testing.T) {
	job := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(`{apiVersion: batch/v1, kind: Job, metadata: {name: etl}, status: {succeeded: 1},
  spec: {completions: 2, newField: 9007199254740993, template: {spec: {containers: [{name: c, newRules: [restart]}]}}}}`), job))
	want := job.DeepCopy()
	require.NoError(t, unstructured.SetNestedField(want.Object, int64(0), "spec", "parallelism"))
	log, _ := test.NewNullLogger()
	restorer, err := New(t.Context(), Config{Restore: &velerov1api.Restore{}, Client: fake.NewFakeClient(), Log: log})
	require.NoError(t, err)

	item := restorer.Admit(kuberesource.Jobs, job.DeepCopy(), "shop")
	require.True(t, item.Prepare(job) && item.Hold(job))

	assert.Equal(t, want.Object["spec"], job.Object["spec"])
	assert.Contains(t, job.GetLabels(), "velero.io/job-unfinished")
}

func TestJobsLastMovesOnlyJobsThatComeTooEarly(t *testing.T) {
	for order, want := range map[string]string{
		"secrets jobs.batch jobs.batch persistentvolumeclaims pods services": "secrets persistentvolumeclaims pods jobs.batch jobs.batch services",
		"pods cronjobs.batch jobs.batch services":                            "pods cronjobs.batch jobs.batch services",
		"jobs.batch secrets": "jobs.batch secrets",
	} {
		assert.Equal(t, strings.Fields(want), JobsLast(strings.Fields(order), func(resource string) string { return resource }))
	}
}
