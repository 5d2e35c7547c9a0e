//go:build integration

package jobs_test

import (
	"os"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1api "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const recoveryPolicy = `version: v1
volumePolicies:
- conditions: {storageClass: [scratch]}
  action: {type: skip}
fieldSelectorPolicies:
- groupResource: {resource: configmaps}
  except: {metadata.name: kube-root-ca.crt}
jobRestorePolicies:
- conditions:
    jobOwnerKinds: [CronJob]
  action: {type: skip}
- conditions:
    jobPhase: [completed]
    jobLabels: {app.kubernetes.io/component: migration}
  action: {type: restore-finished}
`

var _ = Describe("A ledger with a migration, payouts and a CronJob", Ordered, ContinueOnFailure, func() {
	const migration = `metadata:
  labels: {app.kubernetes.io/name: ledger, app.kubernetes.io/component: migration}
  annotations: {helm.sh/hook: "post-install,post-upgrade"}`
	var (
		b      backup
		policy string
	)

	// The CronJob controller starts a run at once if it finds that one is overdue.
	fire := func(n namespace) {
		GinkgoHelper()
		cronJob := &batchv1api.CronJob{}
		Eventually(func() error {
			Expect(cluster.Client.Get(ctx, n.key("statements"), cronJob)).To(Succeed())
			overdue := metav1.NewTime(cronJob.CreationTimestamp.AddDate(-1, 0, -1))
			cronJob.Status.LastScheduleTime = &overdue
			return cluster.Client.Status().Update(ctx, cronJob)
		}).Should(Succeed())
	}
	run := MatchRegexp(`^statements-\d+$`)
	var runName string

	BeforeAll(func() {
		n := newNamespace("ledger")
		n.apply(`apiVersion: batch/v1
kind: CronJob
metadata: {name: statements}
spec:
  schedule: "@yearly"
  concurrencyPolicy: Forbid
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: registry.example.com/ledger}]}}}}`)
		fire(n)
		Eventually(n.states).Should(HaveKey(run))
		for runName = range n.states() {
			n.move(runName, running)
		}
		n.addJobsIn(map[string]string{"schema-completed": migration, "payout-failed": "", "payout-running": ""})
		policy = newPolicy(recoveryPolicy)
		b = n.backUp("--resource-policies-configmap", policy)
	})

	It("by default skips the migration, pauses the rest, and starts one Pod on a resume", func() {
		r := b.restore()
		Expect(r.states()).To(Equal(states{"payout-failed": "paused", "payout-running": "paused", runName: "paused"}))
		Expect(r.describe()).To(ContainSubstring(r.named("schema-completed") + "(skipped)"))
		Expect(r.everRan()).To(BeEmpty())

		velero("job", "resume", r.named("payout-running"))
		Expect(r.everRan()).To(Equal(map[string]int{"payout-running": 1}))

		By("letting the CronJob fire beside the paused run, which it no longer owns")
		cronJob := &batchv1api.CronJob{}
		Expect(cluster.Client.Get(ctx, r.key("statements"), cronJob)).To(Succeed())
		cronJob.Spec.Schedule = "@monthly"
		Expect(cluster.Client.Update(ctx, cronJob)).To(Succeed())
		fire(r.namespace)
		Eventually(r.states).Should(HaveKeyWithValue(run, "as-is"))
	})

	It("with a recovery policy shows the migration as Complete, and skips the CronJob's run", func() {
		r := b.restore("--resource-policy-configmap", policy)
		Expect(r.states()).To(Equal(states{"schema-completed": "Complete", "payout-failed": "paused", "payout-running": "paused"}))
		Expect(r.logs()).To(ContainSubstring("for backups: fieldSelectorPolicies, volumePolicies"))

		By("applying the migration's manifest again")
		r.apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: schema-completed}, spec: {parallelism: 1, template: {spec: {
  restartPolicy: Never, containers: [{name: work, image: registry.example.com/work}]}}}}`)
		Expect(r.everRan()).To(BeEmpty())
	})

	It("suspends CronJobs with the resource modifier from the manual", func() {
		manual := must(os.ReadFile("../../../docs/jobs.md"))
		modifier := regexp.MustCompile("(?s)```yaml\n(version: v1\nresourceModifierRules:.*?)```").FindSubmatch(manual)
		Expect(modifier).To(HaveLen(2))

		r := b.restore("--resource-modifier-configmap", newPolicy(string(modifier[1])), "--job-restore-policy", "skip")
		fire(r.namespace)

		cronJob := &batchv1api.CronJob{}
		Expect(cluster.Client.Get(ctx, r.key("statements"), cronJob)).To(Succeed())
		Expect(cronJob.Spec.Suspend).To(HaveValue(BeTrue()))
		Expect(r.everRan()).To(BeEmpty())
	})
})
