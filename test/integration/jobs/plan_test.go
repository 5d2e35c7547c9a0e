//go:build integration

package jobs_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
)

var _ = Describe("velero job plan", Ordered, ContinueOnFailure, func() {
	random := rand.New(rand.NewPCG(5, 18))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	phase := func() string { return pick("completed", "failed", "running", "pending") }
	action := func() string { return pick("skip", "restore-paused", "restore-as-is", "restore-finished") }
	var name string
	sources := []namespace{"plan-east", "plan-west"}

	BeforeAll(func() {
		for _, n := range sources {
			Expect(cluster.CreateNamespace(ctx, string(n))).To(Succeed())
			jobs := map[string]string{}
			for i := range 12 {
				// The garbage collector leaves an object alone whose owner is of a kind that it cannot look up.
				jobs[fmt.Sprintf("%s%d-%s", pick("etl", "mail"), i, phase())] = fmt.Sprintf(
					`{metadata: {labels: {tier: %s}, annotations: {%s}, ownerReferences: [%s]}, spec: {template: {metadata: {labels: {tier: %s}}}}}`,
					pick("gold", "tin"), pick("", "helm.sh/hook: pre-install", "helm.sh/hook: test"),
					pick("", "{apiVersion: example.com/v1, kind: Pipeline, name: p, uid: u}"), pick("gold", "tin"))
			}
			n.addJobsIn(jobs)
		}
		name = unique("backup")
		Expect(must(cluster.Backup(ctx, name, "--include-namespaces", "plan-east,plan-west")).Status.Phase).To(Equal(velerov1api.BackupPhaseCompleted))
	})

	randomPolicy := func(filters string) string {
		text := "version: v1\n" + filters + "\njobRestorePolicies:\n"
		for range 2 + random.IntN(3) {
			text += fmt.Sprintf("- action: {type: %s}\n  conditions: {%s %s}\n", action(),
				pick("", "jobPhase: ["+phase()+"],", "jobNamespaces: ['*-"+pick("east", "west")+"'],"),
				pick("jobLabels: {tier: gold}", "jobNames: ['etl*']", "jobOwnerKinds: [pipeline]", "jobAnnotations: {helm.sh/hook: '"+pick("*", "pre-*")+"'}"))
		}
		return text
	}
	field := regexp.MustCompile(`(\w+)=(?:"([^"]*)"|(\S+))`)

	DescribeTable("agrees with the restore's log on random Jobs, rules and annotations",
		func(filters string, flags ...string) {
			policyText := randomPolicy(filters)
			target := unique("planned")
			flags = append(flags, "--namespace-mappings", fmt.Sprintf("plan-east:%s-east,plan-west:%[1]s-west", target),
				"--annotations", "velero.io/job-restore-policy-"+phase()+"="+action())
			if random.IntN(2) == 0 {
				flags = append(flags, "--job-restore-policy", action())
			}
			online := append([]string{"--from-backup", name, "--resource-policy-configmap", newPolicy(policyText)}, flags...)

			plan := velero(append([]string{"job", "plan", "-o", "json"}, online...)...)
			var rows []struct{ Kind, Namespace, Name, Phase, Action, Reason string }
			Expect(json.Unmarshal([]byte(plan), &rows)).To(Succeed())
			var planned, logged []string
			for _, row := range rows {
				planned = append(planned, fmt.Sprint(row.Namespace+"/"+row.Name, " ", row.Phase, " ", row.Action, " ", row.Reason))
			}

			r := restore{name: unique("restore")}
			velero(append([]string{"restore", "create", r.name}, online...)...)
			for line := range strings.Lines(r.completes().logs()) {
				if strings.Contains(line, `msg="Decided on a`) {
					values := map[string]string{}
					for _, match := range field.FindAllStringSubmatch(line, -1) {
						values[match[1]] = match[2] + match[3]
					}
					logged = append(logged, fmt.Sprint(values["job"]+values["pod"], " ", values["phase"], " ", values["action"], " ", values["reason"]))
				}
			}
			Expect(planned).NotTo(BeEmpty())
			Expect(planned).To(ConsistOf(logged), policyText)

			By("reading the same backup and policy from files, with no cluster")
			policyFile := filepath.Join(GinkgoT().TempDir(), "policy.yaml")
			Expect(os.WriteFile(policyFile, []byte(policyText), 0o600)).To(Succeed())
			offline := []string{"job", "plan", "-o", "json", "--kubeconfig", os.DevNull, "--from-file", cluster.BackupFile(name), "--resource-policy-file", policyFile}
			Expect(velero(append(offline, flags...)...)).To(Equal(plan))
		},
		Entry("unfiltered", ""),
		Entry("under a label selector", "", "--selector", "tier=gold"),
		Entry("under namespace and resource filters", "", "--include-namespaces", "plan-*", "--exclude-namespaces", "*-west", "--include-resources", "Job,po"),
		Entry("under the policy's own filters", `namespacedFilterPolicies:
- namespaces: ["*-east"]
  resourceFilters:
  - {kinds: [Job], names: ["etl*"], labelSelector: {matchExpressions: [{key: tier, operator: In, values: [gold, tin]}]}}
  - {kinds: ["*"], orLabelSelectors: [{matchLabels: {tier: tin}}]}`, "--or-selector", "tier=gold or tier=none"),
	)

	It("prints a table, and names the cause when a file is no backup", func() {
		Expect(velero("job", "plan", "--from-file", cluster.BackupFile(name))).To(And(
			MatchRegexp(`^NAMESPACE +NAME +PHASE +ACTION +REASON\n`), MatchRegexp(`\nplan-east +\S+ +completed +skip +default\n`)))
		Expect(veleroFails("job", "plan", "--from-file", cluster.Kubeconfig)).To(ContainSubstring("not a Velero backup: it is not gzip-compressed"))
		Expect(veleroFails("job", "plan", "--from-backup", "absent")).To(ContainSubstring(`"absent" not found`))
	})
})
