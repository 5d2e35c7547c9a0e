//go:build integration

package jobs_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1api "k8s.io/api/batch/v1"
	corev1api "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// namespace is where a test keeps its Jobs, before or after a restore.
type namespace string

var serial int

func unique(prefix string) string {
	serial++
	return fmt.Sprintf("%s-%d", prefix, serial)
}

func newNamespace(prefix string) namespace {
	GinkgoHelper()
	name := unique(prefix)
	Expect(cluster.CreateNamespace(ctx, name)).To(Succeed())
	return namespace(name)
}

func (n namespace) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: string(n), Name: name}
}

func (n namespace) apply(manifests string) {
	GinkgoHelper()
	Expect(cluster.Apply(ctx, string(n), manifests)).To(Succeed())
}

const baseJob = `
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: work, image: registry.example.com/work}]
`

// addJob creates a plain Job, with each piece of YAML laid over it.
func (n namespace) addJob(name string, overlays ...string) {
	GinkgoHelper()
	job := &batchv1api.Job{ObjectMeta: metav1.ObjectMeta{Namespace: string(n), Name: name}}
	for _, overlay := range append([]string{baseJob}, overlays...) {
		Expect(yaml.UnmarshalStrict([]byte(overlay), job)).To(Succeed())
	}
	Expect(cluster.Client.Create(ctx, job)).To(Succeed())
}

func (n namespace) job(name string) *batchv1api.Job {
	GinkgoHelper()
	job := &batchv1api.Job{}
	Expect(cluster.Client.Get(ctx, n.key(name), job)).To(Succeed())
	return job
}

func (n namespace) patchJob(name, patch string) {
	GinkgoHelper()
	Expect(cluster.Client.Patch(ctx, n.job(name), client.RawPatch(types.MergePatchType, must(yaml.YAMLToJSON([]byte(patch)))))).To(Succeed())
}

// states describes each Job by its name, as "paused", "unfinished", "Complete", "Failed" or "as-is".
func (n namespace) states() map[string]string {
	GinkgoHelper()
	jobs := &batchv1api.JobList{}
	Expect(cluster.Client.List(ctx, jobs, client.InNamespace(n))).To(Succeed())
	states := map[string]string{}
	for _, job := range jobs.Items {
		state := "as-is"
		for _, condition := range job.Status.Conditions {
			if condition.Status == corev1api.ConditionTrue && (condition.Type == batchv1api.JobComplete || condition.Type == batchv1api.JobFailed) {
				state = string(condition.Type)
			}
		}
		if job.Labels["velero.io/job-unfinished"] != "" {
			state = "unfinished"
		} else if state == "as-is" && job.Labels["velero.io/job-paused"] != "" && *job.Spec.Parallelism == 0 {
			state = "paused"
		}
		states[job.Name] = state
	}
	return states
}

func (n namespace) pods(options ...client.ListOption) []corev1api.Pod {
	GinkgoHelper()
	pods := &corev1api.PodList{}
	Expect(cluster.Client.List(ctx, pods, append(options, client.InNamespace(n))...)).To(Succeed())
	slices.SortFunc(pods.Items, func(a, b corev1api.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return pods.Items
}

// podsOf waits for a Job to have count Pods, and returns them by name, and so by index.
func (n namespace) podsOf(job string, count int) []corev1api.Pod {
	GinkgoHelper()
	find := func() []corev1api.Pod { return n.pods(client.MatchingLabels{batchv1api.JobNameLabel: job}) }
	Eventually(find).Should(HaveLen(count), "Pods of Job %s/%s", n, job)
	return find()
}

// move gives a Job's Pods one phase each, and needs as many Pods as phases.
func (n namespace) move(job string, phases ...corev1api.PodPhase) {
	GinkgoHelper()
	for i, pod := range n.podsOf(job, len(phases)) {
		Expect(cluster.SetPodPhase(ctx, &pod, phases[i])).To(Succeed())
	}
}

// await waits until the Job controller has given Jobs the states that a test set up.
func (n namespace) await(states map[string]string) {
	GinkgoHelper()
	for name, state := range states {
		Eventually(n.states).Should(HaveKeyWithValue(name, state))
	}
}

// awaitCounts waits for a Job's numbers of active and succeeded Pods.
func (n namespace) awaitCounts(job string, active, succeeded int32) {
	GinkgoHelper()
	Eventually(func() [2]int32 {
		status := n.job(job).Status
		return [2]int32{status.Active, status.Succeeded}
	}).Should(Equal([2]int32{active, succeeded}), "active and succeeded of Job %s/%s", n, job)
}

// everRan counts the Pods with a workload that were ever created, by the Job
// whose label they have or, without one, by their own name.
func (n namespace) everRan() map[string]int {
	GinkgoHelper()
	drainJobController()
	counts := map[string]int{}
	for _, pod := range n.everCreated() {
		if slices.ContainsFunc(pod.Spec.Containers, func(c corev1api.Container) bool { return strings.HasPrefix(c.Image, "registry.example.com/") }) {
			counts[cmp.Or(pod.Labels[batchv1api.JobNameLabel], pod.Name)]++
		}
	}
	return counts
}

func (n namespace) everCreated() (pods []*corev1api.Pod) {
	for _, value := range everyPod.Range {
		if pod := value.(*corev1api.Pod); pod.Namespace == string(n) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// drainJobController returns once the controller has acted on all that came
// before. Its queue is served in order, but by several workers, hence two rounds.
func drainJobController() {
	GinkgoHelper()
	const sentinels namespace = "sentinels"
	Expect(cluster.CreateNamespace(ctx, string(sentinels))).To(Succeed())
	for range 2 {
		name := unique("sentinel")
		sentinels.addJob(name)
		Eventually(sentinels.everCreated).Should(ContainElement(HaveField("GenerateName", name+"-")))
	}
}

const (
	running   = corev1api.PodRunning
	succeeded = corev1api.PodSucceeded
	failed    = corev1api.PodFailed
)

// addJobsIn creates Jobs by name and brings each to the phase that its name ends with.
func (n namespace) addJobsIn(overlays map[string]string) {
	GinkgoHelper()
	for name, overlay := range overlays {
		if strings.HasSuffix(name, "pending") {
			n.addJob(name, overlay, lacksAccount)
		} else {
			n.addJob(name, overlay)
		}
	}
	ended := map[string]string{}
	for name := range overlays {
		switch name[strings.LastIndex(name, "-")+1:] {
		case "running":
			n.move(name, running)
			n.awaitCounts(name, 1, 0)
		case "completed":
			n.move(name, succeeded)
			ended[name] = "Complete"
		case "failed":
			n.move(name, failed)
			ended[name] = "Failed"
		}
	}
	n.await(ended)
}

// lacksAccount keeps a Job pending, since the API server refuses its Pods.
// Every namespace that a test restores into has the account.
const lacksAccount = "spec: {template: {spec: {serviceAccountName: late}}}"
