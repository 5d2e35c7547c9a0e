package retention

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/velero-policies/velero-policies/config/crd"
	criuv1 "github.com/velero-policies/velero-policies/pkg/apis/criu/v1"
)

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{
		"": 0, "0": 0, "0Mi": 0, "64Ki": 64 << 10, "1.5Gi": 3 << 29, "500M": 500e6, "1k": 1000, "1073741824": 1 << 30, "129e6": 129e6,
	} {
		got, problem := parseSize(text)
		assert.Empty(t, problem, text)
		assert.Equal(t, want, got, text)
	}
	for text, want := range map[string]string{
		"6":           "did you mean 6Mi?",
		"999999":      "did you mean 999999Mi?",
		"1.5":         "did you mean 1.5Mi?",
		"500m":        "thousandths of a byte: did you mean 500Mi?",
		"10GB":        "did you mean 10Gi?",
		"2 gib":       "did you mean 2Gi?",
		"64K":         "did you mean 64Ki?",
		"100B":        "such as 500Mi",
		"-1Gi":        "must not be negative",
		"6e0":         "smaller than any archive",
		"0.001Ki":     "smaller than any archive",
		"16Ei":        "too large",
		"1e99":        "too large",
		"1e999999999": "such as 500Mi",
		"lots":        "such as 500Mi",
	} {
		_, problem := parseSize(text)
		assert.Contains(t, problem, want, text)
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[criuv1.Duration]time.Duration{
		"0": 0, "0s": 0, "90s": 90 * time.Second, "1h30m": 90 * time.Minute, "7d": 168 * time.Hour, "720h0m0s": 720 * time.Hour,
	} {
		policies, problems := Compile(criuv1.CheckpointRestoreOperatorSpec{DeleteIncompleteAfter: text})
		require.Empty(t, problems, text)
		assert.Equal(t, want, policies.incompleteAfter.value, text)
	}
	for text, want := range map[criuv1.Duration]string{
		"30": "such as 7d", "7 days": "such as 7d", "1M": "such as 7d", "999999999y": "such as 7d", "-1h": "must not be negative",
	} {
		policies, problems := Compile(criuv1.CheckpointRestoreOperatorSpec{DeleteIncompleteAfter: text})
		assert.ErrorContains(t, problems.ToAggregate(), want, text)
		assert.Nil(t, policies, text)
	}
}

func TestTheSchemaHasTheSameBounds(t *testing.T) {
	policies := crd.CheckpointRestoreOperator().Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["podPolicies"]
	assert.EqualValues(t, maxPolicies, *policies.MaxItems)
	assert.Equal(t, sizeSyntax.String(), policies.Items.Schema.Properties["maxTotalSize"].Pattern)

	_, problems := Compile(criuv1.CheckpointRestoreOperatorSpec{PodPolicies: make([]criuv1.PodPolicy, maxPolicies+1)})
	assert.True(t, slices.ContainsFunc(problems, func(problem *field.Error) bool { return problem.Type == field.ErrorTypeTooMany }))
}
