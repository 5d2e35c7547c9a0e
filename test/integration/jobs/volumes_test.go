//go:build integration

package jobs_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	corev1api "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// These helpers stand in for the node agent, which needs a node. The e2e suite runs the real one.

func (n namespace) addClaim(name, metadata, class string) {
	GinkgoHelper()
	n.apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, %s},
  spec: {storageClassName: %q, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, name, metadata, class))
}

// mounts returns an overlay that gives a Job one volume for each claim, of the same name.
func mounts(claims ...string) string {
	volumes := ""
	for _, name := range claims {
		volumes += fmt.Sprintf("{name: %s, persistentVolumeClaim: {claimName: %[1]s}},", name)
	}
	return "spec: {template: {spec: {volumes: [" + volumes + "]}}}"
}

// addVolumeBackups records that the backup holds the files of a Job's volumes.
func (b backup) addVolumeBackups(job string, volumes ...string) {
	GinkgoHelper()
	veleroNamespace.apply(`
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: node-agent}, spec: {selector: {matchLabels: {name: node-agent}},
  template: {metadata: {labels: {name: node-agent}}, spec: {containers: [{name: agent, image: agent}]}}}}`)
	pod := b.source.podsOf(job, 1)[0]
	for _, volume := range volumes {
		veleroNamespace.apply(fmt.Sprintf(`apiVersion: velero.io/v1
kind: PodVolumeBackup
metadata: {name: %s, labels: {velero.io/backup-name: %s}, annotations: {velero.io/pvc-name: %s}}
spec: {node: node, pod: {namespace: %s, name: %s}, volume: %[3]s, backupStorageLocation: default, repoIdentifier: "", uploaderType: kopia}
status: {phase: Completed, snapshotID: snapshot}`, unique("files"), b.name, volume, pod.Namespace, pod.Name))
	}
}

// volumeRestores returns the restore's PodVolumeRestores by volume.
func (r restore) volumeRestores() map[string]*velerov1api.PodVolumeRestore {
	GinkgoHelper()
	list := &velerov1api.PodVolumeRestoreList{}
	Expect(cluster.Client.List(ctx, list, client.MatchingLabels{velerov1api.RestoreNameLabel: r.name})).To(Succeed())
	byVolume := map[string]*velerov1api.PodVolumeRestore{}
	for i := range list.Items {
		byVolume[list.Items[i].Spec.Volume] = &list.Items[i]
	}
	return byVolume
}

func (r restore) endVolumeRestore(volume, phase string) restore {
	GinkgoHelper()
	Eventually(r.volumeRestores).Should(HaveKey(volume), r.describe)
	setPhase(r.volumeRestores()[volume], phase)
	return r
}

func setPhase(transfer client.Object, phase string) {
	GinkgoHelper()
	Expect(cluster.Client.Patch(ctx, transfer, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status": {"phase": %q}}`, phase)))).To(Succeed())
}

func (n namespace) carriers() []corev1api.Pod {
	GinkgoHelper()
	return n.pods(client.HasLabels{"velero.io/job-carrier"})
}
