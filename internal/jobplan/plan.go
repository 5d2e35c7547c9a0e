// Package jobplan previews what a restore would do with the Jobs in a backup.
package jobplan

import (
	"cmp"
	"io"
	"slices"

	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"github.com/vmware-tanzu/velero/pkg/kuberesource"
	batchv1api "k8s.io/api/batch/v1"
	corev1api "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/velero-policies/velero-policies/internal/jobpolicy"
)

// Row is the decision on one Job, or on one Pod whose Job the restore leaves out.
type Row struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// TargetNamespace is set where the restore maps the namespace.
	TargetNamespace string `json:"targetNamespace,omitempty"`
	jobpolicy.Decision

	// job is the name of a Pod's Job.
	job string
}

// Make reads a backup's archive, and returns a row for each decision that a
// restore with this spec would take. policyText is its resource policy, if it
// has one, which may filter objects too.
func Make(backup io.Reader, spec *velerov1api.RestoreSpec, policyText []byte, decider *jobpolicy.Decider) ([]Row, error) {
	filter, err := newFilter(spec, policyText)
	if err != nil {
		return nil, err
	}

	rows := []Row{}
	namespaces, jobs := sets.New[string](), sets.New[types.NamespacedName]()
	err = walk(backup, func(e entry) error {
		namespaces.Insert(e.namespace)
		row := Row{Namespace: e.namespace, TargetNamespace: spec.NamespaceMapping[e.namespace]}
		switch e.resource {
		case kuberesource.Jobs.String():
			job := &batchv1api.Job{}
			if err := e.decode(job); err != nil || !filter.selects(e.resource, job) {
				return err
			}
			row.Kind, row.Name, row.Decision = "Job", job.Name, decider.Decide(job)
			jobs.Insert(types.NamespacedName{Namespace: e.namespace, Name: job.Name})
		case kuberesource.Pods.String():
			pod := &corev1api.Pod{}
			if err := e.decode(pod); err != nil || !filter.selects(e.resource, pod) {
				return err
			}
			// Velero never restores a Pod that has ended.
			if row.job = jobpolicy.JobOf(pod); row.job == "" || pod.Status.Phase == corev1api.PodSucceeded || pod.Status.Phase == corev1api.PodFailed {
				return nil
			}
			row.Kind, row.Name, row.Decision = "Pod", pod.Name, decider.DecideOrphan(pod, row.job)
		default:
			return nil
		}
		rows = append(rows, row)
		return nil
	})
	if err != nil {
		return nil, err
	}

	included, err := includedNamespaces(spec, sets.List(namespaces))
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(row Row) bool {
		return !included.ShouldInclude(row.Namespace) || jobs.Has(types.NamespacedName{Namespace: row.Namespace, Name: row.job})
	})
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return rows, nil
}
