//go:build integration

package jobs_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1api "k8s.io/api/batch/v1"
	corev1api "k8s.io/api/core/v1"
)

var _ = Describe("Each action, on each phase of each kind of Job", Ordered, ContinueOnFailure, func() {
	phases := []string{"completed", "failed", "running", "pending"}
	kinds := []struct {
		name, spec string
		// started and resumed are how many Pods it makes from the beginning, and with its progress.
		started, resumed int
	}{
		{"plain", "", 1, 1},
		{"indexed", "spec: {completionMode: Indexed, completions: 3, parallelism: 3}", 3, 2},
		{"suspended", "spec: {completions: 3, parallelism: 3}", 0, 0},
		{"deadline", "spec: {activeDeadlineSeconds: 3600}", 1, 1},
		{"ttl", "spec: {ttlSecondsAfterFinished: 3600}", 1, 1},
	}
	var b backup

	BeforeAll(func() {
		n := newNamespace("actions")
		single := map[string]string{}
		for _, kind := range kinds {
			if kind.started == 1 {
				for _, phase := range phases {
					single[kind.name+"-"+phase] = kind.spec
				}
				continue
			}
			n.addJob(kind.name+"-pending", kind.spec, lacksAccount)
			for phase, pods := range map[string][]corev1api.PodPhase{
				"completed": {succeeded, succeeded, succeeded}, "failed": {succeeded, failed, failed}, "running": {succeeded, running, running},
			} {
				n.addJob(kind.name+"-"+phase, kind.spec)
				n.move(kind.name+"-"+phase, pods...)
			}
		}
		n.addJobsIn(single)
		for _, kind := range []string{"indexed", "suspended"} {
			n.await(states{kind + "-completed": "Complete", kind + "-failed": "Failed"})
			n.awaitCounts(kind+"-running", 2, 1)
		}
		for _, phase := range phases {
			n.patchJob("suspended-"+phase, "spec: {suspend: true}")
		}
		n.awaitCounts("suspended-running", 0, 1)
		b = n.backUp()
	})

	DescribeTable("ends in the right state, and creates no Pod unless told to",
		func(action string, byPhase states) {
			r := b.restore("--job-restore-policy", action, "--status-include-resources", map[bool]string{true: "none", false: "jobs"}[action == "restore-as-is"])

			wantStates, wantPods := states{}, map[string]int{}
			for _, kind := range kinds {
				for phase, state := range byPhase {
					name := kind.name + "-" + phase
					wantStates[name] = state
					if state == "as-is" && kind.started > 0 {
						wantPods[name] = kind.started
					}
				}
			}
			Expect(r.everRan()).To(Equal(wantPods))
			Expect(r.states()).To(Equal(wantStates))

			for name, state := range wantStates {
				job, saved := r.job(name), b.source.job(name)
				if state == "paused" {
					Expect(*job.Spec.Suspend).To(Equal(*saved.Spec.Suspend || saved.Spec.ActiveDeadlineSeconds != nil), name)
					Expect(job.Status.StartTime).To(Or(BeNil(), HaveField("Time", BeTemporally(">=", job.CreationTimestamp.Time))), name)
					continue
				}
				Expect(job.Annotations).To(BeEmpty(), name)
				Expect(job.Labels).NotTo(HaveKey(HavePrefix("velero.io/job-")), name)
				Expect(job.Spec).To(And(HaveField("Parallelism", saved.Spec.Parallelism), HaveField("Suspend", saved.Spec.Suspend)), name)
				if state != "as-is" {
					Expect(job.Status).To(And(
						HaveField("StartTime", saved.Status.StartTime), HaveField("CompletionTime", saved.Status.CompletionTime),
						HaveField("Succeeded", saved.Status.Succeeded), HaveField("Failed", saved.Status.Failed),
						HaveField("CompletedIndexes", saved.Status.CompletedIndexes),
					), name)
				}
			}
			if action == "restore-as-is" {
				Expect(r.describe()).To(ContainSubstring("Job plain-completed had completed, and runs again"))
			}
		},
		EntryDescription("%[1]s"),
		Entry(nil, "skip", states{}),
		Entry(nil, "restore-paused", states{"completed": "paused", "failed": "paused", "running": "paused", "pending": "paused"}),
		Entry(nil, "restore-as-is", states{"completed": "as-is", "failed": "as-is", "running": "as-is", "pending": "as-is"}),
		Entry(nil, "restore-finished", states{"completed": "Complete", "failed": "Failed", "running": "paused", "pending": "paused"}),
	)

	It("runs each paused Job once on a resume, and only its unfinished indexes", func() {
		r := b.restore("--job-restore-policy", "restore-paused")
		want := map[string]int{}
		expectResumed := func(phases ...string) {
			GinkgoHelper()
			for _, kind := range kinds {
				for _, phase := range phases {
					count := kind.started
					if phase == "running" || phase == "failed" {
						count = kind.resumed
					}
					if count > 0 {
						want[kind.name+"-"+phase] = count
					}
				}
			}
			Expect(r.everRan()).To(Equal(want))
		}

		Expect(velero("job", "resume", "--restore", r.name, "--dry-run")).To(ContainSubstring("Would resume Job " + r.named("plain-running")))
		Expect(r.everRan()).To(BeEmpty())

		Expect(velero("job", "resume", "--restore", r.name)).To(And(
			ContainSubstring("Resumed Job %s with parallelism 3. It is still suspended", r.named("suspended-running")),
			ContainSubstring("Left 10 Jobs paused that had completed or failed"),
		))
		expectResumed("running", "pending")
		for i, pod := range r.podsOf("indexed-running", 2) {
			Expect(pod.Annotations).To(HaveKeyWithValue(batchv1api.JobCompletionIndexAnnotation, fmt.Sprint(i+1)))
		}
		r.move("indexed-running", succeeded, succeeded)
		r.await(states{"indexed-running": "Complete"})

		velero("job", "resume", "--restore", r.name, "--phase", "Completed,failed")
		expectResumed("completed", "failed")
		Expect(velero("job", "get", "--restore", r.name)).To(Equal("No Jobs are paused.\n"))
	})

	It("keeps phase, originals and progress through a backup of Jobs that are still paused", func() {
		again := b.restore("--job-restore-policy", "restore-paused").backUp()

		r := again.restore("--job-restore-policy", "completed=restore-finished,pending=restore-as-is")

		Expect(r.job("indexed-failed").Annotations).To(And(
			HaveKeyWithValue("velero.io/job-phase", "failed"), HaveKeyWithValue("velero.io/job-original-parallelism", "3")))
		Expect(r.job("indexed-running").Status.CompletedIndexes).To(Equal("0"))
		Expect(r.job("deadline-running").Annotations).To(HaveKeyWithValue("velero.io/job-original-suspend", "false"))
		Expect(r.states()).To(HaveKeyWithValue("plain-completed", "Complete"))
		Expect(r.everRan()).To(Equal(map[string]int{"plain-pending": 1, "indexed-pending": 3, "deadline-pending": 1, "ttl-pending": 1}))
	})
})
