package install

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhichFoldersTheAgentMayMount(t *testing.T) {
	const kubeletRoot = "/data/kubelet"
	for _, dir := range []string{"/data/kubelet/checkpoints", "/data/kube", "/data/kubelet-checkpoints", "/scratch/checkpoints", "/etcetera", "/mnt/GPU disk/"} {
		assert.Empty(t, unmountable(dir, kubeletRoot), dir)
	}
	for dir, want := range map[string]string{
		"":                             "absolute",
		"~/checkpoints":                "absolute",
		`C:\checkpoints`:               "absolute",
		"/mnt/checkpoints\r":           "control character",
		"/mnt/$(NODE_NAME)":            "dollar sign",
		"/mnt/a:/mnt/b":                "colon",
		"/":                            "such as /data/kubelet/checkpoints",
		"/data":                        "all of the kubelet's data",
		"/data/kubelet/checkpoints/..": "all of the kubelet's data",
		"/data/kubelet/pods/x":         "lies in /data/kubelet/pods",
		"/etc":                         "lies in /etc",
		"/velero/checkpoints":          "lies in /velero",
		"/scratch":                     "would hide",
		"/var":                         "would hide",
	} {
		assert.Contains(t, unmountable(dir, kubeletRoot), want, dir)
	}
	assert.Contains(t, unmountable("/mnt/checkpoints ", kubeletRoot), "space")
}
