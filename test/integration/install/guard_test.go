//go:build integration

package install_test

import (
	"context"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/test/harness"
)

const (
	selector    = "--field-selector=secrets:type=Opaque"
	skipJobs    = "--job-restore-policy=skip"
	fromBackup  = "--from-backup=base"
	onlyDefault = "--include-namespaces=default"
)

const restorerRole = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: restorer}
rules:
- {apiGroups: [velero.io], resources: [backups], verbs: [get]}
- {apiGroups: [velero.io], resources: [restores], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: restorer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: restorer}
subjects: [{kind: User, name: restorer}]
`

// named gives a create command a new name.
func named(args ...string) []string { return append(slices.Clone(args), "n"+rand.String(8)) }

// requests counts the Backups, Schedules and Restores.
func requests(ctx context.Context) (count int) {
	GinkgoHelper()
	for _, list := range []client.ObjectList{&velerov1api.BackupList{}, &velerov1api.ScheduleList{}, &velerov1api.RestoreList{}} {
		Expect(cluster.Client.List(ctx, list)).To(Succeed())
		count += meta.LenList(list)
	}
	return count
}

func startServer(ctx context.Context, binary string) {
	GinkgoHelper()
	Expect(cluster.StartServer(ctx, harness.ServerOptions{Binary: binary})).Error().NotTo(HaveOccurred())
}

// needOurServer holds each way to ask for something that only our server does, and how a refusal names it.
var needOurServer = []TableEntry{
	Entry(nil, "--field-selector", "backup", "create", onlyDefault, selector),
	Entry(nil, "--field-selector", "create", "backup", onlyDefault, selector),
	Entry(nil, "--field-selector", "schedule", "create", "--schedule=@yearly", selector),
	Entry(nil, "--field-selector", "create", "schedule", "--schedule=@yearly", selector),
	Entry(nil, "--job-restore-policy", "restore", "create", fromBackup, skipJobs),
	Entry(nil, "--job-restore-policy", "create", "restore", fromBackup, skipJobs),
	Entry(nil, `the annotation "velero.io/job-restore-policy-failed"`, "restore", "create", fromBackup, "--annotations=team=a,velero.io/job-restore-policy-failed=skip"),
}

var _ = Describe("The guards", Ordered, func() {
	startCluster(harness.Options{})
	BeforeAll(func(ctx context.Context) {
		Expect(cluster.Backup(ctx, "base", onlyDefault)).To(HaveField("Status.Phase", velerov1api.BackupPhaseCompleted))
		Expect(cluster.CreatePolicy(ctx, "rules", "version: v1\n")).To(Succeed())
	})

	Context("with our server", func() {
		It("show the suffix on both sides", func(ctx context.Context) {
			Expect(velero(ctx, "version")).To(MatchRegexp(`(?s)Client:\s+Version: v[\d.]+-policies\n.*Server:\s+Version: v[\d.]+-policies\n$`))
		})

		DescribeTable("let a request pass in silence", func(ctx context.Context, _ string, args ...string) {
			Expect(velero(ctx, named(args...)...)).To(And(ContainSubstring("successfully"), Not(ContainSubstring("Warning"))))
		}, needOurServer, Entry(nil, "", "restore", "create", fromBackup, "--resource-policies-configmap=rules"))

		It("warn and go on for a user who may only restore", func(ctx context.Context) {
			Expect(cluster.Apply(ctx, harness.Namespace, restorerRole)).To(Succeed())
			config, err := clientcmd.LoadFromFile(cluster.Kubeconfig)
			Expect(err).NotTo(HaveOccurred())
			config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo].Impersonate = "restorer"
			kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
			Expect(clientcmd.WriteToFile(*config, kubeconfig)).To(Succeed())

			Eventually(cluster.Velero).WithArguments(ctx, "restore", "create", fromBackup, skipJobs, "--resource-policies-configmap=rules", "--kubeconfig", kubeconfig).
				Should(MatchRegexp(`^Warning: cannot tell .* is stock Velero.* forbidden.*\nRestore request .* submitted successfully`))
		})

		It("log nothing about a current CRD", func() {
			Expect(cluster.Server.Log()).NotTo(ContainSubstring("spec.resourcePolicy"))
		})
	})

	Context("with a stock server", func() {
		BeforeAll(func(ctx context.Context) { startServer(ctx, harness.Stock()) })

		DescribeTable("refuse what it would ignore", func(ctx context.Context, want string, args ...string) {
			before := requests(ctx)
			Expect(refused(ctx, named(args...)...)).To(MatchRegexp(`^velero: no \w+ was created: .* is stock Velero "v[\d.]+", and would ignore ` + want + `;.*\n$`))
			Expect(requests(ctx)).To(Equal(before))
		}, needOurServer)

		It("warn that a plain restore runs Jobs", func(ctx context.Context) {
			Expect(velero(ctx, named("restore", "create", fromBackup)...)).To(And(
				ContainSubstring("will run the unfinished Jobs"), ContainSubstring("submitted successfully")))
		})

		It("leave a plain backup alone", func(ctx context.Context) {
			Expect(velero(ctx, named("backup", "create", onlyDefault, "--annotations=team=a")...)).NotTo(ContainSubstring("Warning"))
		})

		It("do not ask under -o yaml", func(ctx context.Context) {
			Expect(velero(ctx, named("restore", "create", fromBackup, skipJobs, "-o", "yaml")...)).To(HavePrefix("apiVersion: velero.io/v1"))
			Expect(velero(ctx, named("backup", "create", selector, "-o", "yaml")...)).To(HavePrefix("apiVersion: velero.io/v1"))
		})
	})

	It("warn and go on when no server answers", func(ctx context.Context) {
		cluster.Server.Kill()
		Expect(velero(ctx, named("backup", "create", onlyDefault, selector)...)).To(And(
			MatchRegexp("Warning: cannot tell .* would ignore --field-selector: it did not answer"), ContainSubstring("submitted successfully")))
	})

	Context("with a Restore CRD that lacks spec.resourcePolicy", func() {
		BeforeAll(func(ctx context.Context) {
			definition := crds(ctx)["restores.velero.io"]
			delete(definition.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties, "resourcePolicy")
			Expect(cluster.Client.Update(ctx, &definition)).To(Succeed())
			startServer(ctx, harness.Ours())
		})

		It("warn in the server's log", func() {
			Eventually(cluster.Server.Log).Should(MatchRegexp(`level=warning msg="the cluster's Restore CRD lacks spec.resourcePolicy`))
		})

		DescribeTable("refuse a restore with a policy", func(ctx context.Context, flag string) {
			before := requests(ctx)
			Expect(refused(ctx, named("restore", "create", fromBackup, flag)...)).To(MatchRegexp("^velero: no restore was created: .* --crds-only --apply`\n$"))
			Expect(requests(ctx)).To(Equal(before))
		}, Entry(nil, "--resource-policies-configmap=rules"), Entry(nil, "--resource-policy-configmap=rules"))

		It("let a restore without one pass", func(ctx context.Context) {
			Expect(velero(ctx, named("restore", "create", fromBackup, skipJobs)...)).NotTo(ContainSubstring("Warning"))
		})

		It("name a command that mends it", func(ctx context.Context) {
			velero(ctx, "install", "--crds-only", "--apply")
			Eventually(cluster.Velero).WithArguments(ctx, "restore", "create", fromBackup, "--resource-policies-configmap=rules").
				Should(ContainSubstring("submitted successfully"))
		})
	})
})
