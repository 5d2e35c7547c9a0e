package jobstate

import (
	"strings"

	batchv1api "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const kueueQueueLabel = "kueue.x-k8s.io/queue-name"

// kueueAnnotations maps those that Kueue's webhook rejects beside
// parallelism 0 to the keys that hold them during a pause.
var kueueAnnotations = map[string]string{
	"kueue.x-k8s.io/job-min-parallelism":               "velero.io/job-original-min-parallelism",
	"kueue.x-k8s.io/job-completions-equal-parallelism": "velero.io/job-original-completions-equal-parallelism",
}

// IsQueued reports whether Kueue admits job, and so owns its suspend field.
func IsQueued(job *batchv1api.Job) bool {
	return metav1.HasLabel(job.ObjectMeta, kueueQueueLabel)
}

// Manager names the controller that runs job in place of Kubernetes' own, or is "".
func Manager(job *batchv1api.Job) string {
	if name := ptr.Deref(job.Spec.ManagedBy, ""); name != batchv1api.JobControllerName {
		return name
	}
	return ""
}

// needsSuspend reports whether parallelism 0 would fail to hold job: its
// deadline would run out, or someone else decides what parallelism means.
func needsSuspend(job *batchv1api.Job) bool {
	return !IsQueued(job) && (job.Spec.ActiveDeadlineSeconds != nil || Manager(job) != "" ||
		namesDeployTool(job.Labels) || namesDeployTool(job.Annotations))
}

// namesDeployTool looks for the traces of Argo CD, Flux and Helm, which put
// parallelism back when they apply their manifest again.
func namesDeployTool(metadata map[string]string) bool {
	for key, value := range metadata {
		switch key {
		case "app.kubernetes.io/instance": // Argo CD's tracking label before version 3
			return true
		case "app.kubernetes.io/managed-by", "heritage":
			switch strings.ToLower(value) {
			case "helm", "tiller", "argocd", "flux":
				return true
			}
		}
		if domain, _, ok := strings.Cut(key, "/"); ok {
			for _, tool := range []string{".argocd.argoproj.io", ".fluxcd.io", ".helm.sh"} {
				if strings.HasSuffix("."+domain, tool) {
					return true
				}
			}
		}
	}
	return false
}
