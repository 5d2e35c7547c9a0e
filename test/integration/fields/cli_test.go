//go:build integration

package fields_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/test/harness"
)

var _ = Describe("The CLI", func() {
	It("puts selectors on a schedule, whose backups use them and survive a missing resource", func(ctx context.Context) {
		ns := newNamespace(ctx, "nightly")
		create(ctx, secret(ns, "by-flag", "a"), secret(ns, "by-policy", "b"), secret(ns, "other", "c"))
		Expect(cluster.Velero(ctx, "create", "schedule", "nightly", "--schedule=@every 24h", "--paused", "--include-namespaces", ns, "--include-resources=secrets",
			"--annotations=team=billing", "--field-selector=secrets:type=a",
			withEntries(ctx, "{groupResource: {resource: secrets}, type: b}", "{groupResource: {group: removed.example.com, resource: widgets}}"),
		)).Error().NotTo(HaveOccurred())
		// A change of spec is noticed at once, and a schedule that falls due only within a minute.
		schedule := &velerov1api.Schedule{ObjectMeta: metav1.ObjectMeta{Namespace: harness.Namespace, Name: "nightly"}}
		overdue := []byte(`{"spec": {"paused": false}, "status": {"lastBackup": "2020-01-01T00:00:00Z"}}`)
		Expect(cluster.Client.Patch(ctx, schedule, client.RawPatch(types.MergePatchType, overdue))).To(Succeed())
		var backups velerov1api.BackupList
		Eventually(func() ([]velerov1api.Backup, error) {
			err := cluster.Client.List(ctx, &backups, client.MatchingLabels{velerov1api.ScheduleNameLabel: "nightly"})
			return backups.Items, err
		}).ShouldNot(BeEmpty())

		for _, b := range []backup{finished(ctx, backups.Items[0].Name), backUp(ctx, "--from-schedule=nightly")} {
			b.mustBeComplete()
			Expect(b.holds("secrets")).To(Equal(in(ns, "by-flag", "by-policy")))
			Expect(b.messages("warnings")).To(ConsistOf(ContainSubstring(`no resource "widgets.removed.example.com"`)))
			Expect(b.Annotations).To(HaveKeyWithValue("team", "billing"))
		}
		const shown = `velero.io/field-selectors=["secrets:type=a"]`
		Expect(cluster.Velero(ctx, "schedule", "describe", "nightly")).To(ContainSubstring(shown))
		Expect(cluster.Velero(ctx, "backup", "describe", backups.Items[0].Name)).To(ContainSubstring(shown))
	})

	It("adds the flag's selectors to those in --annotations", func(ctx context.Context) {
		Expect(cluster.Velero(ctx, "create", "backup", "preview", "--output=yaml",
			`--annotations="velero.io/field-selectors=[""pods:spec.nodeName=a""]"`, "--field-selector=secrets:type=b,metadata.name!=c",
		)).To(ContainSubstring(`'["pods:spec.nodeName=a","secrets:type=b,metadata.name!=c"]'`))
	})

	DescribeTable("refuses, and creates nothing", func(ctx context.Context, message string, flags ...string) {
		_, err := cluster.Velero(ctx, append([]string{"backup", "create", "refused"}, flags...)...)
		Expect(err).To(MatchError(ContainSubstring(message)))
		Expect(cluster.Client.Get(ctx, client.ObjectKey{Namespace: harness.Namespace, Name: "refused"}, &velerov1api.Backup{})).NotTo(Succeed())
	},
		Entry("a selector with no resource", "want RESOURCE:SELECTOR", "--field-selector=type=a"),
		Entry("a broken glob", "never closed", "--field-selector=secrets:metadata.name=app{"),
		Entry("exceptions that cancel", `"pods:status.phase!=Failed,status.phase!=Succeeded"`,
			"--field-selector=pods:status.phase!=Failed", "--field-selector=pods:status.phase!=Succeeded"),
		Entry("a bad annotation", "want a JSON list", "--annotations=velero.io/field-selectors=secrets:type=a"),
		Entry("a selector beside a schedule's filters", "--from-schedule", "--field-selector=secrets:type=a", "--from-schedule=nightly"),
	)
})
