//go:build e2e

package e2e_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1api "k8s.io/api/apps/v1"
	corev1api "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/test/e2e/publicimages"
	"github.com/velero-policies/velero-policies/test/harness"
)

var _ = Describe("velero install", func() {
	It("gives a server whose version shows the patches, as the client's does", func(ctx context.Context) {
		Expect(velero.run(ctx, "version")).To(MatchRegexp(`(?s)Client:\s+Version: v[\d.]+-policies\n.*Server:\s+Version: v[\d.]+-policies\n$`))
	})

	It("runs the Pods with stock's security settings", func(ctx context.Context) {
		stock := &installation{namespace: velero.namespace, cli: harness.Stock()}
		// A DaemonSet has a Deployment's name and template.
		var manifests struct{ Items []appsv1api.Deployment }
		output := stock.run(ctx, "install", "--use-node-agent", "--dry-run", "--output", "json",
			"--no-secret", "--no-default-backup-location", "--use-volume-snapshots=false")
		Expect(json.Unmarshal([]byte(output), &manifests)).To(Succeed())
		workloads := slices.DeleteFunc(manifests.Items, func(d appsv1api.Deployment) bool { return d.Spec.Selector == nil })
		Expect(workloads).To(HaveLen(2))

		for _, workload := range workloads {
			want := workload.Spec.Template.Spec
			if want.SecurityContext == nil {
				want.SecurityContext = new(corev1api.PodSecurityContext)
			}
			Expect(podsIn(ctx, velero.namespace, client.MatchingLabels(workload.Spec.Selector.MatchLabels))).To(HaveEach(And(
				HaveField("Status.Phase", corev1api.PodRunning),
				HaveField("Status.ContainerStatuses", HaveEach(HaveField("RestartCount", BeZero()))),
				HaveField("Spec.SecurityContext", Equal(want.SecurityContext)),
				HaveField("Spec.Containers", HaveEach(HaveField("SecurityContext", Equal(want.Containers[0].SecurityContext)))),
				HaveField("Spec.HostPID", want.HostPID),
				HaveField("Spec.HostNetwork", want.HostNetwork),
			)), workload.Name)
		}
	})

	It("defaults to the image that the CLI was built with", func(ctx context.Context) {
		output := kubectl(ctx, "exec", "--namespace", velero.namespace, "deployment/velero", "--container", "velero", "--", "/velero", "install",
			"--dry-run", "--output", "yaml", "--no-secret", "--no-default-backup-location", "--use-volume-snapshots=false")
		Expect(output).To(ContainSubstring("image: " + ourImage(ctx) + "\n"))
	})

	It("upgrades the CRDs from a Job without root, as the Helm chart does", func(ctx context.Context) {
		apply(ctx, velero.namespace, `
apiVersion: batch/v1
kind: Job
metadata: {name: upgrade-crds}
spec:
  backoffLimit: 0
  template:
    spec:
      serviceAccountName: velero
      restartPolicy: Never
      containers:
      - name: velero
        image: %s
        command: [/velero, install, --crds-only, --apply]
        securityContext: {runAsNonRoot: true, readOnlyRootFilesystem: true}
`, ourImage(ctx))
		kubectl(ctx, "wait", "--namespace", velero.namespace, "job/upgrade-crds", "--for=condition=Complete", "--timeout=3m")
		Expect(kubectl(ctx, "logs", "--namespace", velero.namespace, "job/upgrade-crds")).To(ContainSubstring("restores.velero.io: applied"))
	})

	DescribeTable("with --wait installs nothing, and says why in one line",
		func(ctx context.Context, image, cause string) {
			fresh := newInstallation(harness.Ours())
			output, err := fresh.try(ctx, "install", "--image", image, "--use-checkpoint-retention", "--wait",
				"--no-secret", "--no-default-backup-location", "--use-volume-snapshots=false")
			Expect(err).To(HaveOccurred())
			Expect(strings.Split(strings.TrimSpace(output), "\n")).To(HaveExactElements(
				HavePrefix("Checking that the cluster can run"),
				And(HavePrefix("velero: nothing was installed"), ContainSubstring(image), ContainSubstring(cause)),
			))

			_, err = get[corev1api.Namespace](ctx, "", fresh.namespace)
			Expect(err).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
			Expect(podsIn(ctx, metav1.NamespaceDefault)).NotTo(ContainElement(HaveField("Name", HavePrefix("velero-"))))
		},
		Entry("when the registry cannot be reached", "127.0.0.1:1/velero:v1", "connection refused"),
		Entry("when the image is not Velero", publicimages.Busybox, "does not run"),
		Entry("when the image is stock", publicimages.StockVelero, "is stock Velero"),
	)
})
