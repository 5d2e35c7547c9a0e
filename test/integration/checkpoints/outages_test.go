//go:build integration

package checkpoints_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1api "k8s.io/api/core/v1"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/config/crd"
	criuv1 "github.com/velero-policies/velero-policies/pkg/apis/criu/v1"
)

func removeDefinition(ctx context.Context) {
	GinkgoHelper()
	definition := crd.CheckpointRestoreOperator()
	Expect(cluster.Client.Delete(ctx, definition)).To(Succeed())
	Eventually(func() error { return cluster.Client.Get(ctx, client.ObjectKeyFromObject(definition), definition) }).Should(Satisfy(apierrors.IsNotFound))
}

// olderDefinition is like the CRIU operator's: it lacks our fields and our status, and takes any size.
func olderDefinition() *apiextv1.CustomResourceDefinition {
	definition := crd.CheckpointRestoreOperator()
	fields := definition.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties
	delete(fields["spec"].Properties, "dryRun")
	delete(fields["spec"].Properties, "deleteIncompleteAfter")
	fields["spec"].Properties["globalPolicy"].Properties["maxCheckpointSize"] = apiextv1.JSONSchemaProps{XIntOrString: true}
	fields["status"] = apiextv1.JSONSchemaProps{Type: "object"}
	return definition
}

var _ = Describe("A server whose surroundings fail", func() {
	It("takes backups without the CRD and the folder, and picks each up when it comes", func(ctx context.Context) {
		removeDefinition(ctx)
		Expect(os.RemoveAll(root)).To(Succeed())
		startServer(ctx)
		Eventually(serverLog).Should(ContainSubstring("The CRD checkpointrestoreoperators.criu.org is not installed"))
		expectBackupToWork(ctx, "no-crd-no-folder")

		installDefinition(ctx, crd.CheckpointRestoreOperator())
		p := policyNamed("late")
		Expect(p.apply(ctx, keepOne)).To(Succeed())
		Eventually(serverLog).Should(ContainSubstring("The checkpoint folder does not exist yet"))
		Expect(p.ready(ctx)).To(HavePrefix("True"))

		dir, all := folder(root), series(3, "shop", "web", "app")
		for range 2 {
			dir.write(all...)
			Eventually(dir.files, patience/4).Should(hold(all[2]))
			dir.write(next(all[2]))
			Eventually(dir.files, patience/4).Should(hold(next(all[2])), "the folder is watched")
			Expect(os.RemoveAll(root)).To(Succeed())
		}
	})

	It("deletes nothing under a CRD that lacks our fields, nor afterwards for a resource that lost its dryRun or has a bare size", func(ctx context.Context) {
		removeDefinition(ctx)
		installDefinition(ctx, olderDefinition())
		dir, trial, bare, all := folderFor("older"), folderFor("lost-trial"), folderFor("bare-size"), series(3, "shop", "web", "app")
		dir.write(all...)
		trial.write(all...)
		bare.write(all...)
		sixBytes := bare.govern(ctx, "applyPoliciesImmediately: true, globalPolicy: {maxCheckpointSize: 6}")
		p, lost := dir.govern(ctx, keepOne), policyNamed("lost-trial")
		Expect(cluster.Client.Create(ctx, &criuv1.CheckpointRestoreOperator{
			ObjectMeta: metav1.ObjectMeta{Namespace: lost.Namespace, Name: lost.Name, Annotations: map[string]string{
				corev1api.LastAppliedConfigAnnotation: `{"spec": {"dryRun": true}}`,
			}},
			Spec: criuv1.CheckpointRestoreOperatorSpec{
				CheckpointDirectory: string(trial), DryRun: true, ApplyPoliciesImmediately: true, GlobalPolicy: criuv1.GlobalPolicy{MaxCheckpointsPerPod: 1},
			},
		})).To(Succeed())

		Eventually(ctx, p.events).Should(ConsistOf(MatchRegexp(`^OutdatedCRD: .* lacks .*spec.dryRun.* so nothing is deleted`)))
		Expect(serverLog()).To(MatchRegexp("waiting for a newer CRD.*spec.dryRun"))
		Consistently(dir.files, settle).Should(hold(all...))

		installDefinition(ctx, crd.CheckpointRestoreOperator())
		Eventually(dir.files).Should(hold(all[2]))
		Eventually(ctx, lost.accepted).Should(MatchRegexp("^False Invalid: .*applied with dryRun: true"))
		Eventually(ctx, sixBytes.accepted).Should(MatchRegexp(`^False Invalid: .*did you mean 6Mi\?`))
		Expect(trial.files()).To(hold(all...))
		Expect(bare.files()).To(hold(all...))
	})

	It("deletes nothing while the API server is away, and carries on afterwards", func(ctx context.Context) {
		createLivePod(ctx, "shop")
		live, orphans := series(3, "shop", "live", "app"), series(3, "shop", "deleted", "app")
		byPod, byCount := folderFor("outage-orphans"), folderFor("outage-counts")
		byPod.write(live[0])
		byCount.write(live[0])
		p := byPod.govern(ctx, "applyPoliciesImmediately: true, globalPolicy: {retainOrphan: false}")
		byCount.govern(ctx, keepOne)
		for _, dir := range []folder{byPod, byCount} {
			Eventually(ctx, metricsAt(cluster.Server.MetricsAddress)).Should(ContainSubstring(fmt.Sprintf("directory=%q", dir)))
			// Only a second sweep shows that the controller's cache has the status that it wrote.
			note := filepath.Base(string(dir)) + ".txt"
			Expect(os.WriteFile(dir.path(note), nil, 0o600)).To(Succeed())
			Eventually(serverLog).Should(ContainSubstring(note))
			Expect(os.Remove(dir.path(note))).To(Succeed())
		}

		cluster.StopAPIServer()
		byPod.write(slices.Concat(live, orphans)...)
		byCount.write(live...)
		// Which request is the first to fail varies, so this waits for a retry of each resource.
		Eventually(serverLog).Should(And(
			MatchRegexp(`will try again.*outage-orphans[^\n]*connection refused`),
			MatchRegexp(`will try again.*outage-counts[^\n]*connection refused`),
		))
		Expect(byPod.files()).To(HaveLen(6))
		Expect(byCount.files()).To(HaveLen(3))

		Expect(cluster.StartAPIServer(ctx)).To(Succeed())
		Eventually(byPod.files).Should(hold(live...))
		Eventually(byCount.files).Should(hold(live[2]))
		Eventually(ctx, p.ready).Should(HavePrefix("True"))
		expectBackupToWork(ctx, "after-the-outage")

		By("obeying a change that is made after the outage")
		byPod.govern(ctx, keepOne)
		Eventually(byPod.files).Should(hold(live[2]))
	})
})
