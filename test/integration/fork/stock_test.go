//go:build integration

package fork_test

import (
	"context"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	batchv1api "k8s.io/api/batch/v1"
	corev1api "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/test/harness"
)

const shop = `
{apiVersion: v1, kind: Secret, metadata: {name: login}, type: kubernetes.io/basic-auth, stringData: {username: shop}}
---
{apiVersion: v1, kind: Secret, metadata: {name: cache}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: pay}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: shop}]}}}}
`

func createShop(ctx context.Context, in *harness.Cluster, namespace string) {
	GinkgoHelper()
	Expect(in.CreateNamespace(ctx, namespace)).To(Succeed())
	Expect(in.Apply(ctx, namespace, "---"+shop)).To(Succeed())
}

func secretsIn(ctx context.Context, in *harness.Cluster, namespace string) []corev1api.Secret {
	GinkgoHelper()
	var secrets corev1api.SecretList
	Expect(in.Client.List(ctx, &secrets, client.InNamespace(namespace))).To(Succeed())
	return secrets.Items
}

func parallelismIn(ctx context.Context, in *harness.Cluster, namespace string) int32 {
	GinkgoHelper()
	var job batchv1api.Job
	Expect(in.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "pay"}, &job)).To(Succeed())
	return *job.Spec.Parallelism
}

var syncOften = []string{"--backup-sync-period=1s"}

var _ = Describe("Beside stock Velero", func() {
	It("restores stock's backups, and stock restores ours, in another cluster", func(ctx context.Context) {
		other, err := harness.Start(ctx, harness.Options{NoServer: true, Storage: cluster.Storage})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(other.Stop)

		By("backing up with ours, under a policy that stock cannot read")
		createShop(ctx, cluster, "ours")
		Expect(cluster.CreatePolicy(ctx, "logins", "version: v1\nfieldSelectorPolicies:\n- {groupResource: {resource: secrets}, type: kubernetes.io/basic-auth}")).To(Succeed())
		Expect(cluster.Backup(ctx, "by-ours", "--include-namespaces=ours", "--resource-policies-configmap=logins")).
			To(HaveField("Status.Phase", velerov1api.BackupPhaseCompleted))

		By("restoring that with stock, which finds it in the bucket")
		_, err = other.StartServer(ctx, harness.ServerOptions{Binary: harness.Stock(), Args: syncOften})
		Expect(err).NotTo(HaveOccurred())
		waitForBackup(ctx, other, "by-ours")
		Expect(stock(ctx, other, "restore", "create", "--from-backup=by-ours", "--wait")).To(ContainSubstring("status: Completed."))
		Expect(secretsIn(ctx, other, "ours")).To(ConsistOf(HaveField("Data", HaveKeyWithValue("username", []byte("shop")))))
		Expect(parallelismIn(ctx, other, "ours")).To(BeEquivalentTo(1))

		By("backing up with stock, and restoring that with ours")
		createShop(ctx, other, "stock")
		Expect(stock(ctx, other, "backup", "create", "by-stock", "--include-namespaces=stock", "--wait")).To(ContainSubstring("status: Completed."))
		_, err = cluster.StartServer(ctx, harness.ServerOptions{Args: syncOften})
		Expect(err).NotTo(HaveOccurred())
		waitForBackup(ctx, cluster, "by-stock")
		Expect(cluster.Restore(ctx, "of-stock", "by-stock")).To(HaveField("Status.Phase", velerov1api.RestorePhaseCompleted))
		Expect(secretsIn(ctx, cluster, "stock")).To(HaveLen(2))
		Expect(parallelismIn(ctx, cluster, "stock")).To(BeZero())
	})

	It("has every command and flag of stock's", func(ctx context.Context) {
		// Shell completion lists what a command has. Hidden commands have to be named.
		offers := func(binary string, words ...string) []string {
			out, err := cluster.Command(ctx, binary, append([]string{"__completeNoDesc"}, words...)...).Output()
			Expect(err).NotTo(HaveOccurred())
			return regexp.MustCompile(`(?m)^[\w-]+$`).FindAllString(string(out), -1)
		}
		visited := 0
		for queue := [][]string{{}, {"server"}, {"node-agent"}, {"node-agent", "server"}}; len(queue) > 0; queue = queue[1:] {
			path := queue[0]
			flags := offers(harness.Stock(), append(path, "--")...)
			Expect(offers(harness.Ours(), append(path, "--")...)).To(ContainElements(flags), "the flags of %v", path)
			visited++
			if len(path) < 2 && !slices.Contains(path, "help") && !slices.Contains(path, "completion") {
				for _, command := range offers(harness.Stock(), append(path, "")...) {
					if !strings.HasPrefix(command, "-") {
						queue = append(queue, append(slices.Clone(path), command))
					}
				}
			}
		}
		Expect(visited).To(BeNumerically(">", 50))
	})

	It("shows the suffix for client and server", func(ctx context.Context) {
		Expect(cluster.Velero(ctx, "version", "--timeout=1m")).To(MatchRegexp(`(?s)Client:\s+Version: v[\d.]+-policies\n.*Server:\s+Version: v[\d.]+-policies\n$`))
	})

	It("does not run when it was built without the patches", func(ctx context.Context) {
		build := exec.CommandContext(ctx, "go", "run", "./cmd/velero", "version", "--client-only")
		build.Dir, build.Env = harness.Root(), append(build.Environ(), "GOWORK=off")
		out, err := build.CombinedOutput()
		Expect(err).To(HaveOccurred())
		Expect(string(out)).To(ContainSubstring("Build it with `make build`"))
	})
})

func stock(ctx context.Context, in *harness.Cluster, args ...string) (string, error) {
	out, err := in.Command(ctx, harness.Stock(), args...).CombinedOutput()
	return string(out), err
}

// waitForBackup waits for a server that has just started to find a backup in the bucket.
func waitForBackup(ctx context.Context, in *harness.Cluster, name string) {
	GinkgoHelper()
	Eventually(in.Client.Get).WithContext(ctx).WithTimeout(3*time.Minute).
		WithArguments(client.ObjectKey{Namespace: harness.Namespace, Name: name}, &velerov1api.Backup{}).Should(Succeed())
}
