package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	corev1api "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func configMap(data map[string]string, binaryData map[string][]byte) *corev1api.ConfigMap {
	return &corev1api.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "velero", Name: "nightly"}, Data: data, BinaryData: binaryData}
}

func TestAFileWithoutOurSectionsIsLeftToVelero(t *testing.T) {
	for _, text := range []string{"", "version: v2\nunknown: 1", "\tbroken", "version: v1\n---\nversion: v1", "version: v1\n# jobRestorePolicies: []"} {
		given := configMap(map[string]string{"p": text}, map[string][]byte{"logo": {0xff}})
		sections, forVelero, err := FromConfigMap(given)
		require.NoError(t, err, text)
		assert.Zero(t, sections)
		assert.Same(t, given, forVelero)
	}
}

func TestUTF16IsTakenFromBinaryData(t *testing.T) {
	text := utf16(cleanFile, unicode.LittleEndian)
	sections, forVelero, err := FromConfigMap(configMap(nil, map[string][]byte{"p": []byte(text)}))
	require.NoError(t, err)
	assert.Len(t, sections.JobRules, 2)
	assert.Equal(t, map[string]string{"p": text}, forVelero.Data)
}

func TestRulesThatVeleroWouldPassOverAreRefused(t *testing.T) {
	for want, given := range map[string]*corev1api.ConfigMap{
		"velero/nightly configmap: it must have exactly one key, the policy file, but has 0":  configMap(nil, nil),
		`has 2 ["a" "b"]. Put all sections in one file`:                                       configMap(map[string]string{"a": cleanFile, "b": cleanFile}, nil),
		`has 2 ["jobs" "volumes"]`:                                                            configMap(map[string]string{"volumes": "version: v1"}, map[string][]byte{"jobs": []byte(cleanFile)}),
		"a second YAML document":                                                              configMap(map[string]string{"p": "version: v1\n---\n" + cleanFile}, nil),
		"key \"p\" of ConfigMap velero/nightly is not a valid policy:\nthe file is not valid": configMap(map[string]string{"p": "version: v1\n---\njobRestorePolicies: ["}, nil),
	} {
		_, _, err := FromConfigMap(given)
		assert.ErrorContains(t, err, want)
	}
}
