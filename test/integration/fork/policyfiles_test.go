//go:build integration

package fork_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"golang.org/x/text/encoding/unicode"
	corev1api "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/test/harness"
)

const forBoth = `version: v1
volumePolicies:
- conditions: {storageClass: [scratch]}
  action: {type: skip}
fieldSelectorPolicies:
- groupResource: {resource: secrets}
  except: {metadata.name: cache}
jobRestorePolicies:
- action: {type: Skip}
`

const threeSlips = `version: v1
jobRestorePolicies:
- conditions:
    jobPhase: [Succeeded]
  action: {type: skip}
- conditions:
    labels: {team: billing}
  action: {type: restore-as-is}
fieldSelectorPolicies:
- groupResource: {resource: pods}
  fieldSelectors:
    status.phase: "!=Failed"
`

// validate runs `velero policy validate` on standard input, and returns its output and exit status.
func validate(ctx context.Context, input string, flags ...string) (string, int) {
	cmd := cluster.Command(ctx, harness.Ours(), append([]string{"policy", "validate", "-"}, flags...)...)
	cmd.Stdin = strings.NewReader(input)
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

var _ = Describe("A policy file", Ordered, ContinueOnFailure, func() {
	BeforeAll(func(ctx context.Context) {
		createShop(ctx, cluster, "files")
		Expect(cluster.Backup(ctx, "plain", "--include-namespaces=files")).To(HaveField("Status.Phase", velerov1api.BackupPhaseCompleted))
	})

	DescribeTable("serves a backup and a restore, beside volume policies",
		func(ctx context.Context, name string, save func(string) (string, error)) {
			text, err := save(forBoth)
			Expect(err).NotTo(HaveOccurred())
			Expect(cluster.CreatePolicy(ctx, name, text)).To(Succeed())
			Expect(cluster.Backup(ctx, name, "--include-namespaces=files", "--resource-policies-configmap", name)).
				To(HaveField("Status.Phase", velerov1api.BackupPhaseCompleted))
			Expect(cluster.BackupContents(name)).To(And(ContainElements("secrets/files/login", "jobs.batch/files/pay"), Not(ContainElement("secrets/files/cache"))))

			Expect(cluster.Restore(ctx, name, name, "--namespace-mappings=files:"+name, "--resource-policy-configmap", name)).
				To(HaveField("Status.Phase", velerov1api.RestorePhaseCompleted))
			Expect(secretsIn(ctx, cluster, name)).To(HaveLen(1))
			Expect(cluster.Velero(ctx, "restore", "describe", name, "--details")).To(ContainSubstring(name + "/pay(skipped)"))
		},
		Entry("with a BOM and CRLF", "notepad", func(text string) (string, error) { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), nil }),
		Entry("in UTF-16", "powershell", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String),
	)

	DescribeTable("that is bad fails validation, before anything is backed up or restored",
		func(ctx context.Context, name string, data map[string]string, want string) {
			if data != nil {
				Expect(cluster.Client.Create(ctx, &corev1api.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: harness.Namespace, Name: name}, Data: data})).To(Succeed())
			}
			// The objects are created directly, as GitOps does, so that the server is the one to refuse.
			const manifests = "apiVersion: velero.io/v1\nkind: Backup\nmetadata: {name: %[1]s}\nspec: {resourcePolicy: {kind: configmap, name: %[1]s}}\n---\n" +
				"apiVersion: velero.io/v1\nkind: Restore\nmetadata: {name: %[1]s}\n" +
				"spec: {backupName: plain, namespaceMapping: {files: %[1]s}, resourcePolicy: {kind: configmap, name: %[1]s}}"
			Expect(cluster.Apply(ctx, harness.Namespace, fmt.Sprintf(manifests, name))).To(Succeed())
			for _, object := range []client.Object{&velerov1api.Backup{}, &velerov1api.Restore{}} {
				Eventually(func() (client.Object, error) {
					return object, cluster.Client.Get(ctx, client.ObjectKey{Namespace: harness.Namespace, Name: name}, object)
				}).Should(HaveField("Status.Phase", BeEquivalentTo("FailedValidation")))
				Expect(object).To(HaveField("Status.ValidationErrors", ConsistOf(MatchRegexp(want))))
			}
			Expect(cluster.BackupFile(name)).NotTo(BeAnExistingFile())
			Expect(secretsIn(ctx, cluster, name)).To(BeEmpty())
		},
		Entry("with all its slips at once", "slips", map[string]string{"p": threeSlips},
			`(?s)ConfigMap velero/slips.*line 4\).*"completed", "failed", "running", "pending".*line 7\).*"jobLabels".*line 12\).*except`),
		Entry("with a slip in each kind of section", "mixed", map[string]string{"p": strings.ReplaceAll(forBoth, "kip}", "kp}")}, `(?s)invalid action type skp.*"Skp"`),
		Entry("with two keys", "two-keys", map[string]string{"a": forBoth, "b": forBoth}, "exactly one key"),
		Entry("with no key", "no-key", map[string]string{}, "exactly one key"),
		Entry("that does not exist", "missing", nil, `"missing" not found`),
	)

	It("is checked by `policy validate` with no cluster", func(ctx context.Context) {
		out, status := validate(ctx, threeSlips, "--kubeconfig", os.DevNull)
		Expect(status).To(Equal(1))
		Expect(out).To(MatchRegexp(`^(-: error: .*\(line (4|7|12)\).*\n){3}velero: not valid: 1 of 1 files\n$`))

		out, status = validate(ctx, "version: v1\nvolumePolicies: [action: {type: skp}]", "--kubeconfig", os.DevNull)
		Expect(status).To(Equal(1))
		Expect(out).To(ContainSubstring("invalid action type skp"))
	})

	It("is checked even after a file that cannot be read", func(ctx context.Context) {
		out, err := cluster.Velero(ctx, "policy", "validate", "absent.yaml", filepath.Join(harness.Root(), "examples", "recovery.yaml"))
		Expect(err).To(HaveOccurred())
		Expect(out).To(MatchRegexp(`absent.yaml: error: .*no such file.*\n.*recovery.yaml: valid \(Job rules: 2, field selector entries: 1\)\n.*1 of 2 files`))
	})

	It("is checked against the cluster by --live", func(ctx context.Context) {
		const entry = "version: v1\nfieldSelectorPolicies:\n- {groupResource: {resource: secret}, metadata.namespace: files, %s}"
		for fields, want := range map[string]struct {
			text   string
			status int
		}{
			"type: [Opaque, kubernetes.io/basic-auth]": {"fieldSelectorPolicies[0] (line 3) matches 2 of secrets", 0},
			"type: opaque":                 {"warning: fieldSelectorPolicies[0] (line 3) matches nothing", 0},
			"metadata.name: [login, gone]": {`these names match nothing: ["gone"]`, 0},
			"spec.colour: red":             {"spec.colour", 1},
		} {
			out, status := validate(ctx, fmt.Sprintf(entry, fields), "--live")
			Expect(out).To(ContainSubstring(want.text))
			Expect(status).To(Equal(want.status), out)
		}
	})
})
