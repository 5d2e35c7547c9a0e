//go:build integration

package jobs_test

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("Jobs that others have a say in", Ordered, ContinueOnFailure, func() {
	const manual = `spec:
  manualSelector: true
  selector: {matchLabels: {controller-uid: adopted}}
  template: {metadata: {labels: {controller-uid: adopted}}}`
	var (
		b backup
		r restore
	)

	BeforeAll(func() {
		n := newNamespace("neighbors")
		n.addJob("manual", manual)
		n.addJob("external", "spec: {managedBy: example.com/runner}")
		n.addJobsIn(map[string]string{
			"argo-running": `metadata: {annotations: {argocd.argoproj.io/tracking-id: "shop:batch/Job:shop/argo-running"}}`,
			"queued-running": `{metadata: {labels: {kueue.x-k8s.io/queue-name: batch},
  annotations: {kueue.x-k8s.io/job-min-parallelism: "1"}}, spec: {activeDeadlineSeconds: 3600}}`,
			"plain-running": "", "plain-failed": "", "plain-completed": "",
		})
		b = n.backUp()

		target := newTarget()
		target.apply(`{apiVersion: v1, kind: Pod, metadata: {name: bystander}, spec: {containers: [{name: c, image: registry.example.com/shell}]}}`)
		r = b.start(target).completes()
	})

	It("keeps a manual selector, so that the Job adopts no stranger", func() {
		Expect(r.job("manual").Spec.Selector.MatchLabels).To(Equal(map[string]string{"controller-uid": "adopted"}))
		Expect(r.everRan()).To(Equal(map[string]int{"bystander": 1}))
		Expect(r.pods()).To(ConsistOf(And(HaveField("OwnerReferences", BeEmpty()), HaveField("DeletionTimestamp", BeNil()))))
	})

	It("holds a Job that GitOps applies again", func() {
		r.apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: argo-running}, spec: {parallelism: 1}}`)
		Expect(r.everRan()).NotTo(HaveKey("argo-running"))

		velero("job", "resume", r.named("argo-running"))
		Expect(r.everRan()).To(HaveKeyWithValue("argo-running", 1))
	})

	It("suspends a Job that another controller manages, and warns", func() {
		Expect(r.job("external").Spec.Suspend).To(HaveValue(BeTrue()))
		Expect(r.describe()).To(ContainSubstring("Job external is managed by example.com/runner"))
	})

	It("leaves suspend to Kueue, and sets aside what its webhook would reject", func() {
		const minimum = "kueue.x-k8s.io/job-min-parallelism"
		Expect(r.job("queued-running")).To(And(HaveField("Annotations", Not(HaveKey(minimum))), HaveField("Spec.Suspend", HaveValue(BeFalse()))))

		r.patchJob("queued-running", "spec: {suspend: true}") // as Kueue does until it has quota
		velero("job", "resume", r.named("queued-running"))
		Expect(r.job("queued-running")).To(And(
			HaveField("Annotations", Equal(map[string]string{minimum: "1"})),
			HaveField("Spec.Parallelism", HaveValue(BeEquivalentTo(1))), HaveField("Spec.Suspend", HaveValue(BeTrue()))))
	})

	It("lists the Jobs that are still paused", func() {
		Expect(velero("job", "get", "--restore", r.name)).To(MatchRegexp(`%s +plain-failed +failed +1 +paused +%s +default\n`, r.namespace, r.name))
		var rows []struct{ Name, Phase string }
		Expect(json.Unmarshal([]byte(velero("job", "get", "--restore", r.name, "-o", "json")), &rows)).To(Succeed())
		Expect(rows).To(HaveExactElements(HaveField("Name", "external"), HaveField("Name", "manual"), HaveField("Name", "plain-failed"), HaveField("Name", "plain-running")))

		Expect(velero("__complete", "job", "resume", "")).To(ContainSubstring(r.named("plain-failed") + "\n"))
		Expect(velero("__complete", "job", "get", "--restore", "")).To(ContainSubstring(r.name + "\n"))
	})

	It("refuses a resume that is unclear or unsafe, and changes nothing", func() {
		r.patchJob("plain-running", "metadata: {annotations: {velero.io/job-original-parallelism: many}}")
		for want, args := range map[string][]string{
			"say which Jobs to resume":                               {"--dry-run"},
			"--selector is empty":                                    {"--restore", r.name, "-l", ""},
			`there is no restore "absent"`:                           {"--restore", "absent"},
			`--phase: Unsupported value: "paused"`:                   {"--phase", "paused"},
			`"plain-failed" is not NAMESPACE/NAME`:                   {"plain-failed"},
			`"absent" not found`:                                     {r.named("absent")},
			"no restore has paused it":                               {b.source.named("plain-running")},
			"its phase was failed":                                   {r.named("plain-failed"), "--phase", "running"},
			`velero.io/job-original-parallelism is "many", not a nu`: {r.named("plain-running")},
		} {
			Expect(veleroFails(append([]string{"job", "resume"}, args...)...)).To(ContainSubstring(want))
		}
		Expect(r.states()).To(And(HaveKeyWithValue("plain-running", "paused"), HaveKeyWithValue("plain-failed", "paused")))
		Expect(velero("job", "get", "--restore", r.name)).To(MatchRegexp(`plain-running +<unknown> +<unknown> +damaged`))

		By("still resuming the others of a selection")
		Expect(veleroFails("job", "resume", "--restore", r.name)).To(ContainSubstring("Resumed Job " + r.named("manual")))
	})

	It("neither pauses nor resumes a Job that exists, even on an update", func() {
		// Only with a manual selector does Velero's update of a Job get past the API server.
		before, pods := b.source.states(), b.source.everRan()
		b.start(b.source, "--existing-resource-policy", "update", "--job-restore-policy", "restore-finished").completes()
		Expect(b.source.states()).To(Equal(before))
		Expect(b.source.job("manual").Labels).To(And(HaveKey("velero.io/restore-name"), Not(HaveKey("velero.io/job-paused"))))
		Expect(b.source.everRan()).To(Equal(pods))

		paused := b.restore()
		b.start(paused.namespace, "--existing-resource-policy", "update", "--job-restore-policy", "restore-as-is,completed=skip").completes()
		Expect(paused.states()).To(HaveEach("paused"))
		Expect(paused.everRan()).To(BeEmpty())
	})

	It("gives a resource modifier the last word, and warns of a TTL that has run out", func() {
		modified := b.restore("--job-restore-policy", "restore-finished", "--resource-modifier-configmap", newPolicy(`version: v1
resourceModifierRules:
- conditions: {groupResource: jobs.batch, resourceNameRegex: "^plain-(running|failed)$"}
  mergePatches: [{patchData: '{"spec": {"parallelism": 4, "suspend": false}}'}]
- conditions: {groupResource: jobs.batch, resourceNameRegex: "^plain-completed$"}
  mergePatches: [{patchData: '{"spec": {"ttlSecondsAfterFinished": 0}}'}]`))

		Expect(modified.everRan()).To(Equal(map[string]int{"plain-running": 1}))
		Expect(modified.states()).To(HaveKeyWithValue("plain-failed", "Failed"))
		Expect(modified.job("plain-failed").Spec.Parallelism).To(HaveValue(BeEquivalentTo(4)))
		Expect(modified.describe()).To(ContainSubstring("Job plain-completed is past its ttlSecondsAfterFinished"))
	})
})
