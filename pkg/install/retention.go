package install

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	veleroflag "github.com/vmware-tanzu/velero/pkg/cmd/util/flag"
	appsv1api "k8s.io/api/apps/v1"
	corev1api "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/velero-policies/velero-policies/config/crd"
)

func addRetention(cmd *cobra.Command, resources *unstructured.UnstructuredList) error {
	// The CRD gets none of Velero's labels, so `velero uninstall` leaves it.
	definition, err := manifestOf(crd.CheckpointRestoreOperator())
	if err != nil {
		return err
	}
	resources.Items = slices.Insert(resources.Items, 0, definition)

	agent, err := find[appsv1api.DaemonSet](resources, nodeAgent)
	if agent == nil || err != nil {
		return err
	}
	dir, err := checkpointDir(cmd)
	if err != nil {
		return err
	}
	mountCheckpoints(&agent.Spec.Template.Spec, dir)
	resources.Items[nodeAgent.index(resources)], err = manifestOf(agent)
	return err
}

// mountCheckpoints gives the folder the same path as on the node, so that a
// resource's checkpointDirectory and the paths in logs are the node's own.
func mountCheckpoints(pod *corev1api.PodSpec, dir string) {
	const volume = "checkpoints"
	pod.Volumes = append(pod.Volumes, corev1api.Volume{
		Name: volume,
		VolumeSource: corev1api.VolumeSource{
			// A node that has no such folder yet must still run its agent.
			HostPath: &corev1api.HostPathVolumeSource{Path: dir, Type: new(corev1api.HostPathDirectoryOrCreate)},
		},
	})
	// The largest checkpoints are on GPU nodes, which are tainted.
	pod.Tolerations = append(pod.Tolerations, corev1api.Toleration{Operator: corev1api.TolerationOpExists})

	container := &pod.Containers[0]
	container.Args = append(container.Args, "--"+dirFlag+"="+dir)
	container.VolumeMounts = append(container.VolumeMounts, corev1api.VolumeMount{Name: volume, MountPath: dir})
}

// retentionDir returns the folder that a node agent prunes, or "".
func retentionDir(agent *appsv1api.DaemonSet) string {
	args := agent.Spec.Template.Spec.Containers[0].Args
	for i, arg := range args {
		if dir, found := strings.CutPrefix(arg, "--"+dirFlag+"="); found {
			return dir
		}
		if i > 0 && args[i-1] == "--"+dirFlag {
			return arg
		}
	}
	return ""
}

func checkpointDir(cmd *cobra.Command) (string, error) {
	flag := "kubelet-root-dir"
	kubeletRoot := veleroflag.GetOptionalStringFlag(cmd, flag)
	dir := path.Join(kubeletRoot, "checkpoints")
	if cmd.Flags().Changed(dirFlag) {
		flag, dir = dirFlag, veleroflag.GetOptionalStringFlag(cmd, dirFlag)
	}
	if problem := unmountable(dir, kubeletRoot); problem != "" {
		return "", fmt.Errorf("--%s %q %s", flag, veleroflag.GetOptionalStringFlag(cmd, flag), problem)
	}
	return path.Clean(dir), nil
}

// unmountable says why the node agent cannot or must not mount dir, or returns "".
func unmountable(dir, kubeletRoot string) string {
	if !path.IsAbs(dir) {
		return "must be an absolute path on the nodes"
	}
	// The kubelet would expand $(NAME) in the flag, but not in the mount.
	if strings.ContainsAny(dir, ":$") || strings.ContainsFunc(dir, unicode.IsControl) || strings.TrimSpace(dir) != dir {
		return "must not end in a space, or hold a colon, a dollar sign or a control character"
	}
	if within(kubeletRoot, dir) {
		return "holds all of the kubelet's data: name the folder of the archives alone, such as " + path.Join(kubeletRoot, "checkpoints")
	}
	for _, other := range []string{"/credentials", "/dev", "/etc", "/proc", "/sys", "/velero", path.Join(kubeletRoot, "pods")} {
		if within(dir, other) {
			return "lies in " + other + ", which is no place for checkpoints"
		}
	}
	for _, needed := range []string{"/host_pods", "/root", "/scratch", "/tmp", "/usr/share", "/var/lib/kubelet/plugins", "/var/run/secrets"} {
		if within(needed, dir) {
			return "would hide the node agent's own " + needed + ": use a folder of its own"
		}
	}
	return ""
}

// within tells whether inner is outer or lies below it.
func within(inner, outer string) bool {
	return strings.HasPrefix(path.Clean(inner)+"/", strings.TrimSuffix(path.Clean(outer), "/")+"/")
}
