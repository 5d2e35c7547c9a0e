// Package jobrestore is what Velero's restore calls to apply Job policies:
// no Job runs unless the user chose that, and its volume data still arrives.
//
// The restore validates with Validate, makes a Restorer, tells it what is
// Selected, passes each object through an Item, and ends with Finalize.
package jobrestore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"github.com/vmware-tanzu/velero/pkg/kuberesource"
	"github.com/vmware-tanzu/velero/pkg/util/filesystem"
	"github.com/vmware-tanzu/velero/pkg/util/results"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/internal/jobpolicy"
	"github.com/velero-policies/velero-policies/pkg/policy"
)

// Validate returns a message for each Job policy annotation of restore that is wrong.
func Validate(restore *velerov1api.Restore) []string {
	_, errs := jobpolicy.ParseAnnotations(restore.Annotations)
	messages := make([]string, len(errs))
	for i, err := range errs {
		messages[i] = "invalid Job restore policy: " + err.Error()
	}
	return messages
}

// Config is what a Restorer works with.
type Config struct {
	Restore          *velerov1api.Restore
	Policy           policy.Sections
	PodVolumeBackups []*velerov1api.PodVolumeBackup
	// Client must read from the API server, not from a cache.
	Client client.Client
	// FileSystem holds the extracted backup.
	FileSystem filesystem.Interface
	Log        logrus.FieldLogger
}

// Restorer applies Job policies during one restore. It is not safe for concurrent use.
type Restorer struct {
	report
	*cluster
	backup  *backup
	decider *jobpolicy.Decider
	log     logrus.FieldLogger

	// claims is keyed by the namespace in the cluster and the name in the backup.
	claims map[types.NamespacedName]*claim
	// podClaims lists the claims of each Job's Pods. Admission may have given
	// them more than the Job's template names.
	podClaims map[types.NamespacedName][]string
}

// New returns the Restorer for one restore.
func New(ctx context.Context, config Config) (*Restorer, error) {
	decider, err := jobpolicy.NewDecider(config.Policy.JobRules, config.Restore.Annotations)
	if err != nil {
		return nil, err
	}
	for _, warning := range config.Policy.Warnings {
		config.Log.Warnf("Resource policy: %s", warning)
	}
	if len(config.Policy.BackupOnly) > 0 {
		config.Log.Infof("Ignoring the sections of the resource policy that are for backups: %s", strings.Join(config.Policy.BackupOnly, ", "))
	}
	return &Restorer{
		cluster:   newCluster(ctx, config.Client, config.Restore),
		backup:    newBackup(config.FileSystem, config.PodVolumeBackups),
		decider:   decider,
		log:       config.Log,
		claims:    map[types.NamespacedName]*claim{},
		podClaims: map[types.NamespacedName][]string{},
	}, nil
}

// JobsLast moves Jobs behind Pods and claims, where custom priorities have put
// them first. A Job must know, when it is created, which data it waits for.
func JobsLast[T any](collection []T, resource func(T) string) []T {
	end := 0
	for i, entry := range collection {
		if name := resource(entry); name == kuberesource.Pods.String() || name == kuberesource.PersistentVolumeClaims.String() {
			end = i + 1
		}
	}
	var others, jobs []T
	for _, entry := range collection[:end] {
		if resource(entry) == kuberesource.Jobs.String() {
			jobs = append(jobs, entry)
		} else {
			others = append(others, entry)
		}
	}
	return slices.Concat(others, jobs, collection[end:])
}

// Selected notes that the restore's filters let an object through. Its
// namespace is that of the backup, and path is its file there.
func (r *Restorer) Selected(resource, namespace, name, path string) {
	r.backup.noteSelected(resource, types.NamespacedName{Namespace: namespace, Name: name}, path)
}

// Admit starts the restore of one object into namespace. The object is as it
// was backed up, with its status and owners.
func (r *Restorer) Admit(resource schema.GroupResource, saved *unstructured.Unstructured, namespace string) Item {
	switch resource {
	case kuberesource.Jobs:
		return r.admitJob(saved, namespace)
	case kuberesource.Pods:
		return r.admitPod(saved, namespace)
	case kuberesource.PersistentVolumeClaims:
		return r.admitClaim(saved, namespace)
	default:
		return ordinary{}
	}
}

// AddResults adds the Restorer's warnings and errors to those of the restore.
// They are kept apart until then, because Velero lists an item as failed when
// it is skipped with a warning.
func (r *Restorer) AddResults(warnings, errs *results.Result) {
	warnings.Merge(&r.warnings)
	errs.Merge(&r.errs)
}

// report collects messages under the namespace of the object that they are about.
type report struct {
	warnings, errs results.Result
}

func (r *report) warnf(namespace, format string, args ...any) {
	r.warnings.Add(namespace, fmt.Errorf(format, args...))
}

func (r *report) errorf(namespace, format string, args ...any) {
	r.errs.Add(namespace, fmt.Errorf(format, args...))
}
