package jobrestore

import (
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"github.com/vmware-tanzu/velero/pkg/archive"
	"github.com/vmware-tanzu/velero/pkg/kuberesource"
	"github.com/vmware-tanzu/velero/pkg/podvolume/configs"
	"github.com/vmware-tanzu/velero/pkg/util/filesystem"
	batchv1api "k8s.io/api/batch/v1"
	corev1api "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// backup indexes what the backup holds. Its keys have the backup's namespaces.
type backup struct {
	files filesystem.Interface
	// jobs maps each Job that the restore selects to its file.
	jobs map[types.NamespacedName]string
	// volumes names each Pod's volumes that have a file-system backup.
	volumes map[types.NamespacedName][]string
	// dataPods maps a claim to the Pod through which it was backed up.
	dataPods map[types.NamespacedName]string
	// selectedPods holds the keys of volumes that the restore selects.
	selectedPods sets.Set[types.NamespacedName]
	jobClaims    sets.Set[types.NamespacedName]
}

func newBackup(files filesystem.Interface, volumeBackups []*velerov1api.PodVolumeBackup) *backup {
	b := &backup{
		files:        files,
		jobs:         map[types.NamespacedName]string{},
		volumes:      map[types.NamespacedName][]string{},
		dataPods:     map[types.NamespacedName]string{},
		selectedPods: sets.New[types.NamespacedName](),
	}
	for _, volumeBackup := range volumeBackups {
		// With no snapshot, the volume was empty or its backup failed.
		if volumeBackup.Status.SnapshotID == "" {
			continue
		}
		pod := key(volumeBackup.Spec.Pod.Namespace, volumeBackup.Spec.Pod.Name)
		b.volumes[pod] = append(b.volumes[pod], volumeBackup.Spec.Volume)
		if claim := volumeBackup.Annotations[configs.PVCNameAnnotation]; claim != "" {
			b.dataPods[key(pod.Namespace, claim)] = pod.Name
		}
	}
	return b
}

func (b *backup) noteSelected(resource string, object types.NamespacedName, path string) {
	switch {
	case resource == kuberesource.Jobs.String():
		b.jobs[object] = path
	case resource == kuberesource.Pods.String() && len(b.volumes[object]) > 0:
		b.selectedPods.Insert(object)
	}
}

// isJobClaim reports whether a selected Job names claim. The first call reads every such Job.
func (b *backup) isJobClaim(claim types.NamespacedName) bool {
	if b.jobClaims == nil {
		b.jobClaims = sets.New[types.NamespacedName]()
		for name, path := range b.jobs {
			// A Job that cannot be read is reported when its turn comes.
			if obj, err := archive.Unmarshal(b.files, path); err == nil {
				if job, err := decode[batchv1api.Job](obj); err == nil {
					for _, claimName := range claimNames(&job.Spec.Template.Spec) {
						b.jobClaims.Insert(key(name.Namespace, claimName))
					}
				}
			}
		}
	}
	return b.jobClaims.Has(claim)
}

func claimNames(spec *corev1api.PodSpec) []string {
	var names []string
	for _, volume := range spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	return names
}

func key(namespace, name string) types.NamespacedName {
	return types.NamespacedName{Namespace: namespace, Name: name}
}
