package checkpoint

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/velero-policies/velero-policies/config/crd"
	criuv1 "github.com/velero-policies/velero-policies/pkg/apis/criu/v1"
)

func resourceOf(name string, created time.Duration, spec map[string]any) *resource {
	object := newObject()
	object.SetNamespace("velero")
	object.SetName(name)
	object.SetGeneration(1)
	object.SetCreationTimestamp(metav1.NewTime(start.Add(created)))
	object.Object["spec"] = spec
	return newResource(object)
}

func inFolder(dir string) map[string]any { return map[string]any{"checkpointDirectory": dir} }

func TestFindsTheFolderOfAResource(t *testing.T) {
	const usual, k0s = criuv1.DefaultCheckpointDirectory, "/var/lib/k0s/kubelet/checkpoints"
	for _, c := range []struct{ root, written, want string }{
		{usual, "", usual},
		{usual, usual + "/", usual},
		{usual, usual + "/team", usual + "/team"},
		{"/var/lib/kubelet", "", usual},
		{k0s, "", k0s},
		{k0s, usual, ""},
		{usual, usual + "-old", ""},
		{usual, usual + "/../pods", ""},
	} {
		order, refusal := node{root: c.root, namespace: "velero"}.judge(resourceOf("policy", 0, inFolder(c.written)), nil)
		if c.want == "" {
			require.NotNil(t, refusal, "%+v", c)
			assert.Equal(t, reasonOutsideDirectory, refusal.reason)
			continue
		}
		require.Nil(t, refusal, "%+v", c)
		assert.Equal(t, c.want, order.folder.Path())
	}
}

func TestOneResourceGovernsAFolder(t *testing.T) {
	reasons := func(all ...*resource) (reasons []string) {
		for _, r := range all {
			reason := reasonAccepted
			if _, refusal := (node{root: "/data", namespace: "velero"}).judge(r, all); refusal != nil {
				reason = refusal.reason
			}
			reasons = append(reasons, reason)
		}
		return reasons
	}
	assert.Equal(t, []string{reasonConflict, reasonAccepted, reasonDirectoryInUse, reasonAccepted}, reasons(
		resourceOf("a", time.Second, nil), resourceOf("b", 0, nil), resourceOf("c", time.Second, inFolder("/data")), resourceOf("d", time.Second, inFolder("/data/team")),
	))
	assert.Equal(t, []string{reasonAccepted, reasonConflict}, reasons(resourceOf("a", 0, nil), resourceOf("b", 0, nil)))
	assert.Equal(t, []string{reasonConflict, reasonAccepted}, reasons(resourceOf("a", 0, nil), acceptedResource()), "the one in force wins a tie")
}

func TestRefusesAFieldOfANewerCRD(t *testing.T) {
	_, refusal := node{root: "/data", namespace: "velero"}.judge(resourceOf("policy", 0, map[string]any{"keepAtLeast": int64(3)}), nil)
	require.NotNil(t, refusal)
	assert.Contains(t, refusal.message, "spec.keepAtLeast")
}

func TestChecksTheServedCRDForEveryField(t *testing.T) {
	type version = apiextv1.CustomResourceDefinitionVersion
	spec := func(v *version) map[string]apiextv1.JSONSchemaProps {
		return v.Schema.OpenAPIV3Schema.Properties["spec"].Properties
	}
	for want, change := range map[string]func(*version){
		"":                               func(v *version) { spec(v)["newer"] = apiextv1.JSONSchemaProps{Type: "string"} },
		"lacks spec.dryRun,":             func(v *version) { delete(spec(v), "dryRun") },
		"lacks spec.podPolicies.maxAge,": func(v *version) { delete(spec(v)["podPolicies"].Items.Schema.Properties, "maxAge") },
		"lacks status,":                  func(v *version) { delete(v.Schema.OpenAPIV3Schema.Properties, "status") },
		"lacks the status subresource,":  func(v *version) { v.Subresources = nil },
		"lacks version v1,":              func(v *version) { v.Served = false },
		", and 4 more,":                  func(v *version) { clear(spec(v)) },
	} {
		definition := crd.CheckpointRestoreOperator()
		require.Equal(t, definitionName, definition.Name)
		change(&definition.Spec.Versions[0])
		if err := checkDefinition(definition); want == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, want)
		}
	}
}
