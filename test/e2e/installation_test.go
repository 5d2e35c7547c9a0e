//go:build e2e

package e2e_test

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	appsv1api "k8s.io/api/apps/v1"
	rbacv1api "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/velero-policies/velero-policies/test/e2e/publicimages"
	"github.com/velero-policies/velero-policies/test/harness"
)

// tiltNamespace holds Tilt's installation, which tells the image and the S3 server's address.
const tiltNamespace = "velero"

// installation is a Velero in a namespace of its own, and the CLI that drives it.
type installation struct{ namespace, cli string }

func newInstallation(cli string) *installation {
	v := &installation{namespace: namespaceName("velero"), cli: cli}
	deleteLater(&rbacv1api.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: "velero-" + v.namespace}})
	// Only a running server removes a Restore's finalizer. `velero uninstall` would take the CRDs from Tilt's.
	DeferCleanup(func(ctx context.Context) {
		kubectl(ctx, "delete", "restores.velero.io", "--all", "--namespace", v.namespace, "--timeout=3m")
	})
	return v
}

// ourImage is the image that Tilt built from this tree.
func ourImage(ctx context.Context) string {
	GinkgoHelper()
	deployment, err := get[appsv1api.Deployment](ctx, tiltNamespace, "velero")
	Expect(err).NotTo(HaveOccurred())
	return deployment.Spec.Template.Spec.Containers[0].Image
}

// try runs the CLI, and returns all that it prints.
func (v *installation) try(ctx context.Context, args ...string) (string, error) {
	return combinedOutput(exec.CommandContext(ctx, v.cli, append([]string{"--kubecontext", kubeContext, "--namespace", v.namespace}, args...)...))
}

// run is try for a command that must succeed.
func (v *installation) run(ctx context.Context, args ...string) string {
	GinkgoHelper()
	output, err := v.try(ctx, args...)
	Expect(err).NotTo(HaveOccurred())
	return output
}

// installArgs are those of an installation that keeps its backups in Tilt's S3 server.
func (v *installation) installArgs(ctx context.Context, flags ...string) []string {
	GinkgoHelper()
	location, err := get[velerov1api.BackupStorageLocation](ctx, tiltNamespace, "default")
	Expect(err).NotTo(HaveOccurred())
	var config []string
	for key, value := range location.Spec.Config {
		config = append(config, key+"="+value)
	}
	return append([]string{
		"install", "--provider", "aws", "--plugins", publicimages.AWSPlugin, "--use-volume-snapshots=false",
		"--bucket", location.Spec.ObjectStorage.Bucket, "--prefix", v.namespace, "--backup-location-config", strings.Join(config, ","),
		"--secret-file", filepath.Join(harness.Root(), "config", "tilt", "s3-credentials"),
		// Three servers and their data movers must fit on two cores.
		"--velero-pod-cpu-request", "100m",
	}, flags...)
}

// install returns once the Pods are those that flags ask for, and the storage is available.
func (v *installation) install(ctx context.Context, flags ...string) string {
	GinkgoHelper()
	output := v.run(ctx, v.installArgs(ctx, flags...)...)
	waitForRollout(ctx, v.namespace, "deployment/velero")
	waitForRollout(ctx, v.namespace, "daemonset/node-agent")
	// Velero elects no leader, so an old server would take work until it has ended.
	Eventually(podsIn).WithArguments(ctx, v.namespace).ShouldNot(ContainElement(HaveField("DeletionTimestamp", Not(BeNil()))))
	Eventually(get[velerov1api.BackupStorageLocation]).WithArguments(ctx, v.namespace, "default").
		Should(HaveField("Status.Phase", velerov1api.BackupStorageLocationPhaseAvailable))
	return output
}

// backup backs a namespace up, expects that to complete, and returns the backup's name.
func (v *installation) backup(ctx context.Context, namespace string) string {
	GinkgoHelper()
	name := unique("backup")
	v.run(ctx, "backup", "create", name, "--include-namespaces", namespace)
	v.expectCompleted(ctx, "backup", name)
	return name
}

// restore restores a backup, and expects that to complete.
func (v *installation) restore(ctx context.Context, backup string, flags ...string) {
	GinkgoHelper()
	name := unique("restore")
	v.run(ctx, append([]string{"restore", "create", name, "--from-backup", backup}, flags...)...)
	v.expectCompleted(ctx, "restore", name)
}

// expectCompleted gives up long before Velero would, which waits hours for a volume.
func (v *installation) expectCompleted(ctx context.Context, noun, name string) {
	GinkgoHelper()
	phase := func() string {
		return kubectl(ctx, "get", noun+".velero.io", name, "--namespace", v.namespace, "--output", "jsonpath={.status.phase}")
	}
	describe := func() string { return v.run(ctx, noun, "describe", name, "--details") }
	Eventually(phase).Should(BeElementOf("Completed", "PartiallyFailed", "Failed", "FailedValidation"), describe)
	Expect(phase()).To(Equal("Completed"), describe)
}
