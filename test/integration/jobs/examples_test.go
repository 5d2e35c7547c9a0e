//go:build integration

package jobs_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
)

type states = map[string]string

var _ = Describe("Policies and annotations", Ordered, ContinueOnFailure, func() {
	var b backup

	BeforeAll(func() {
		n := newNamespace("examples")
		const processor, critical = "metadata: {labels: {app: my-batch-processor}}", `metadata: {labels: {critical: "true"}}`
		n.addJobsIn(map[string]string{
			"completed": "", "failed": "", "running": "", "pending": "",
			"processor-completed": processor, "critical-failed": critical, "critical-running": critical,
			"workflow-running": "metadata: {labels: {managed-by: argo-workflows}}",
		})
		// Its label makes it look like a Job's Pod, which it is not.
		n.apply(`{apiVersion: v1, kind: Pod, metadata: {name: bare, labels: {job-name: running}}, spec: {containers: [{name: c, image: registry.example.com/shell}]}}`)
		b = n.backUp()
	})

	It("by default skips completed Jobs, pauses the rest, and restores no Pod but a bare one", func() {
		r := restore{name: unique("restore"), namespace: newTarget()}
		out := velero(append(b.args(r), "--wait")...)
		r.completes()

		Expect(r.states()).To(Equal(states{
			"failed": "paused", "running": "paused", "pending": "paused",
			"critical-failed": "paused", "critical-running": "paused", "workflow-running": "paused",
		}))
		Expect(r.everRan()).To(Equal(map[string]int{"bare": 1}))
		Expect(r.job("failed").Annotations).To(Equal(map[string]string{
			"velero.io/job-phase": "failed", "velero.io/job-paused-reason": "default",
			"velero.io/job-original-parallelism": "1", "velero.io/job-original-suspend": "false",
		}))
		Expect(r.describe()).To(ContainSubstring(r.named("completed") + "(skipped)"))
		Expect(strings.Count(r.logs(), "Decided on a Job")).To(Equal(8))
		Expect(out).To(HaveSuffix("The restore left 6 Jobs paused. List with `velero job get --restore %s`, and resume with `velero job resume --restore %[1]s`.\n", r.name))

		By("raising parallelism, which resumes a Job")
		r.patchJob("running", "spec: {parallelism: 1}")
		Expect(r.everRan()).To(Equal(map[string]int{"bare": 1, "running": 1}))
	})

	It("takes the first rule that matches, beside a volume policy", func() {
		r := b.restore("--resource-policies-configmap", newPolicy(`version: v1
volumePolicies:
  # ... existing volume policies ...
jobRestorePolicies:
  - conditions:
      jobPhase:
        - completed
        - failed
      jobLabels:
        app: my-batch-processor
    action:
      type: restore-paused
  - conditions:
      jobPhase:
        - running
    action:
      type: skip
  - conditions:
      # Default policy for all other jobs (no conditions specified)
    action:
      type: restore-paused
`))
		Expect(r.states()).To(Equal(states{
			"completed": "paused", "failed": "paused", "pending": "paused", "processor-completed": "paused", "critical-failed": "paused",
		}))
		Expect(r.job("processor-completed").Annotations).To(HaveKeyWithValue("velero.io/job-paused-reason", "jobRestorePolicies[0]"))
		Expect(r.job("completed").Annotations).To(HaveKeyWithValue("velero.io/job-paused-reason", "jobRestorePolicies[2]"))
		Expect(r.everRan()).To(Equal(map[string]int{"bare": 1}))
	})

	It("selects by label, and leaves what no rule matches to the annotations", func() {
		veleroNamespace.apply(`apiVersion: v1
kind: ConfigMap
metadata:
  name: job-restore-policy
  namespace: velero
data:
  policy.yaml: |
    version: v1
    jobRestorePolicies:
      - conditions:
          jobLabels:
            managed-by: argo-workflows
        action:
          type: skip
      - conditions:
          jobLabels:
            critical: "true"
          jobPhase:
            - failed
        action:
          type: restore-as-is
      - conditions:
          jobPhase:
            - running
            - failed
        action:
          type: restore-paused
`)
		want := states{"critical-failed": "as-is", "critical-running": "paused", "failed": "paused", "running": "paused", "pending": "paused"}
		r := b.restore("--resource-policy-configmap", "job-restore-policy")
		Expect(r.states()).To(Equal(want))
		Expect(r.everRan()).To(Equal(map[string]int{"bare": 1, "critical-failed": 1}))

		delete(want, "pending")
		r = b.restore("--resource-policy-configmap", "job-restore-policy", "--annotations", "velero.io/job-restore-policy=skip")
		Expect(r.states()).To(Equal(want))
	})

	DescribeTable("follows annotations",
		func(flags string, want states, pods int) {
			r := b.restore(strings.Fields(flags)...)
			Expect(r.states()).To(Equal(want))
			Expect(r.everRan()).To(HaveLen(pods))
		},
		Entry("that spell out the defaults", `--annotations velero.io/job-restore-policy-completed=skip
			--annotations velero.io/job-restore-policy-failed=restore-paused --annotations velero.io/job-restore-policy-running=restore-paused`,
			states{"failed": "paused", "running": "paused", "pending": "paused", "critical-failed": "paused", "critical-running": "paused", "workflow-running": "paused"}, 1),
		Entry("for each phase", `--annotations velero.io/job-restore-policy-completed=skip
			--annotations velero.io/job-restore-policy-failed=restore-paused --annotations velero.io/job-restore-policy-running=restore-as-is`,
			states{"failed": "paused", "running": "as-is", "pending": "paused", "critical-failed": "paused", "critical-running": "as-is", "workflow-running": "as-is"}, 4),
		Entry("for all Jobs", "--annotations velero.io/job-restore-policy=skip", states{}, 1),
		Entry("from the flag, a phase's before the general one", "--job-restore-policy completed=restore-finished,pending=restore-paused --job-restore-policy skip",
			states{"completed": "Complete", "processor-completed": "Complete", "pending": "paused"}, 1),
	)

	It("decides a Pod by its own labels when its Job is filtered out", func() {
		Expect(b.restore("--exclude-resources", "jobs").everRan()).To(Equal(map[string]int{"bare": 1}))

		r := b.restore("--exclude-resources", "jobs", "--resource-policy-configmap",
			newPolicy("version: v1\njobRestorePolicies:\n- conditions: {jobPhase: running, jobLabels: {job-name: critical-running}}\n  action: {type: restore-as-is}"))
		Expect(r.everRan()).To(Equal(map[string]int{"bare": 1, "critical-running": 1}))
	})

	DescribeTable("fails validation before it restores anything",
		func(annotations, policy, want string) {
			r := restore{name: unique("restore"), namespace: namespace(unique("never"))}
			reference := "null"
			if policy == "absent" {
				reference = "{kind: configmap, name: absent}"
			} else if policy != "" {
				reference = fmt.Sprintf("{kind: configmap, name: %s}", newPolicy(policy))
			}
			veleroNamespace.apply(fmt.Sprintf(`{apiVersion: velero.io/v1, kind: Restore, metadata: {name: %s, annotations: {%s}},
  spec: {backupName: %s, namespaceMapping: {%s: %s}, resourcePolicy: %s}}`, r.name, annotations, b.name, b.source, r.namespace, reference))

			r.ends(velerov1api.RestorePhaseFailedValidation)
			Expect(r.status().ValidationErrors).To(ConsistOf(ContainSubstring(want)))
			Expect(r.states()).To(BeEmpty())
			Expect(r.pods()).To(BeEmpty())
		},
		Entry("on an unknown action", "velero.io/job-restore-policy: pause", "", `velero.io/job-restore-policy: Unsupported value: "pause"`),
		Entry("on an unknown key", "velero.io/job-restore-policy-done: skip", "", `"velero.io/job-restore-policy-done" is unknown`),
		Entry("on a bad rule", "", "version: v1\njobRestorePolicies:\n- conditions: {jobPhases: [failed]}\n  action: {type: restore-as-is}", "line 3"),
		Entry("on a missing ConfigMap", "", "absent", `"absent" not found`),
	)

	DescribeTable("refuses a bad flag before it sends anything",
		func(want string, flags ...string) {
			for _, command := range [][]string{{"restore", "create"}, {"create", "restore"}} {
				name := unique("refused")
				Expect(veleroFails(append(append(command, name, "--from-backup", b.name), flags...)...)).To(ContainSubstring(want))
				Expect(cluster.Client.Get(ctx, veleroNamespace.key(name), &velerov1api.Restore{})).To(MatchError(ContainSubstring("not found")))
			}
		},
		Entry("action", `--job-restore-policy: "failed=pause": action: Unsupported value`, "--job-restore-policy", "failed=pause"),
		Entry("annotation", `--annotations: annotation "velero.io/job-restore-policy-faild" is unknown`, "--annotations", "velero.io/job-restore-policy-faild=skip"),
		Entry("pair", `is already set to "skip"`, "--annotations", "velero.io/job-restore-policy=skip", "--job-restore-policy", "restore-as-is"),
	)
})
