//go:build e2e

package e2e_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const tokensOnly = `version: v1
fieldSelectorPolicies:
- groupResource: {resource: secrets}
  fieldSelectors: {type: example.com/token}
`

var _ = Describe("A scheduled backup", func() {
	It("applies a field selector policy", func(ctx context.Context) {
		namespace, schedule := newNamespace(ctx, "shop"), unique("tokens")
		kubectl(ctx, "create", "secret", "generic", "wanted", "--namespace", namespace, "--type=example.com/token")
		kubectl(ctx, "create", "secret", "generic", "unwanted", "--namespace", namespace)
		kubectl(ctx, "create", "configmap", schedule, "--namespace", velero.namespace, "--from-literal=policy.yaml="+tokensOnly)

		// The zone needs the image's time zone files. Unpausing spares the wait for Velero's next look at its schedules.
		velero.run(ctx, "schedule", "create", schedule, "--schedule", "CRON_TZ=Europe/Oslo @every 1s", "--paused",
			"--include-namespaces", namespace, "--resource-policies-configmap", schedule)
		DeferCleanup(func(ctx context.Context) { velero.run(ctx, "schedule", "delete", schedule, "--confirm") })
		time.Sleep(time.Second) // until the first backup is due
		velero.run(ctx, "schedule", "unpause", schedule)

		var backups velerov1api.BackupList
		Eventually(func() ([]velerov1api.Backup, error) {
			err := kube.List(ctx, &backups, client.InNamespace(velero.namespace), client.MatchingLabels{velerov1api.ScheduleNameLabel: schedule})
			return backups.Items, err
		}).ShouldNot(BeEmpty())
		backup := backups.Items[0].Name
		velero.expectCompleted(ctx, "backup", backup)
		Expect(velero.run(ctx, "backup", "describe", backup, "--details")).To(And(
			ContainSubstring(namespace+"/wanted"),
			ContainSubstring(namespace+"/kube-root-ca.crt"),
			Not(ContainSubstring(namespace+"/unwanted")),
		))
	})
})
