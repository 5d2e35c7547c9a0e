//go:build integration

package jobs_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	velerov2alpha1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v2alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/test/harness"
)

// Velero's own CSI action creates the DataDownloads here. The test ends them, in place of a node agent and a CSI driver.
var _ = Describe("A Job's claims that the data mover restores", Ordered, ContinueOnFailure, func() {
	var b backup

	downloads := func(r restore) map[string]*velerov2alpha1api.DataDownload {
		list := &velerov2alpha1api.DataDownloadList{}
		Expect(cluster.Client.List(ctx, list, client.MatchingLabels{velerov1api.RestoreNameLabel: r.name})).To(Succeed())
		byClaim := map[string]*velerov2alpha1api.DataDownload{}
		for i := range list.Items {
			byClaim[list.Items[i].Spec.TargetVolume.PVC] = &list.Items[i]
		}
		return byClaim
	}
	start := func(target namespace) restore {
		GinkgoHelper()
		r := b.start(target, "--job-restore-policy", "running=restore-as-is")
		Eventually(r.status).Should(HaveField("Phase", velerov1api.RestorePhaseWaitingForPluginOperations), r.describe)
		return r
	}

	BeforeAll(func() {
		n := newNamespace("mover")
		n.apply(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: waits}, provisioner: example.com/disk, volumeBindingMode: WaitForFirstConsumer}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: binds}, provisioner: example.com/disk}`)
		for claim, class := range map[string]string{"live": "waits", "ended": "waits", "eager": "binds"} {
			n.addClaim(claim, "annotations: {velero.io/data-upload-name: upload}", class)
			n.apply(fmt.Sprintf(`{apiVersion: velero.io/v2alpha1, kind: DataUpload, metadata: {name: %s}, status: {phase: Completed, snapshotID: snapshot},
  spec: {sourcePVC: %[1]s, sourceNamespace: %s, snapshotType: CSI, backupStorageLocation: default, operationTimeout: 10m}}`, claim, n))
		}
		n.addJobsIn(map[string]string{"live-running": mounts("live"), "ended-completed": mounts("ended"), "eager-failed": mounts("eager")})
		b = n.backUp("--snapshot-move-data")

		// Jobs come first in this order, unless the restore puts that right.
		must(cluster.StartServer(ctx, harness.ServerOptions{Args: []string{
			"--features=EnableCSI", "--item-operation-sync-frequency=500ms", "--restore-resource-priorities=datauploads.velero.io,jobs",
		}}))
		DeferCleanup(func() { must(cluster.StartServer(ctx, harness.ServerOptions{})) })
	})

	It("get a carrier where they wait for a consumer, which stays until the download is Completed", func() {
		r := start(newTarget())
		Expect(r.carriers()).To(ConsistOf(
			HaveField("Name", b.source.podsOf("live-running", 1)[0].Name),
			HaveField("Name", "ended-completed-carrier"),
		))
		Expect(r.carriers()).To(HaveEach(And(HaveField("Spec.InitContainers", BeEmpty()), HaveField("Spec.Volumes", ContainElement(HaveField("PersistentVolumeClaim", Not(BeNil())))))))

		transfers := downloads(r)
		setPhase(transfers["ended"], "Completed")
		setPhase(transfers["eager"], "Completed")
		Eventually(r.status).Should(HaveField("RestoreItemOperationsCompleted", 2))
		Expect(r.carriers()).To(ContainElement(HaveField("Name", HavePrefix("live-running"))))
		Expect(r.states()).To(Equal(states{"live-running": "unfinished", "eager-failed": "paused"}))
		Expect(r.everRan()).To(BeEmpty())

		setPhase(transfers["live"], "Completed")
		r.completes()
		Expect(r.carriers()).To(BeEmpty())
		Expect(r.everRan()).To(Equal(map[string]int{"live-running": 1}))
	})

	It("hold their Job when a download is canceled, and are downloaded again by a second restore", func() {
		first := start(newTarget())
		for _, transfer := range downloads(first) {
			setPhase(transfer, "Canceled")
		}
		first.ends(velerov1api.RestorePhasePartiallyFailed)
		Expect(first.carriers()).To(HaveLen(2))
		Expect(first.states()).To(HaveKeyWithValue("live-running", "unfinished"))
		Expect(first.everRan()).To(BeEmpty())

		r := start(first.namespace)
		Expect(downloads(r)).To(HaveLen(3))
		for _, transfer := range downloads(r) {
			setPhase(transfer, "Completed")
		}
		r.completes()
		Expect(r.carriers()).To(BeEmpty())
		Expect(r.everRan()).To(Equal(map[string]int{"live-running": 1}))
	})
})
