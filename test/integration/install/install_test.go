//go:build integration

package install_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1api "k8s.io/api/apps/v1"
	batchv1api "k8s.io/api/batch/v1"
	corev1api "k8s.io/api/core/v1"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/velero-policies/velero-policies/config/crd"
	"github.com/velero-policies/velero-policies/test/harness"
)

const (
	image       = "registry.example.com/velero:v1-policies"
	stockImage  = "registry.example.com/velero:v1"
	retention   = "--use-checkpoint-retention"
	criuCRD     = "checkpointrestoreoperators.criu.org"
	checkpoints = "/var/lib/kubelet/checkpoints"
)

// operatorCRD is a CRD for the same resource, as another operator would install it.
const operatorCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: checkpointrestoreoperators.criu.org}
spec:
  group: criu.org
  scope: Namespaced
  names: {kind: CheckpointRestoreOperator, plural: checkpointrestoreoperators}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {applyPoliciesImmediately: {type: boolean}}}
`

const pausedJob = `
apiVersion: batch/v1
kind: Job
metadata:
  name: report
  labels: {velero.io/job-paused: "true"}
  annotations: {velero.io/job-phase: running, velero.io/job-original-parallelism: "2", velero.io/job-original-suspend: "false"}
spec:
  parallelism: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: report, image: registry.example.com/report:v1}]
`

func install(flags ...string) []string {
	return append([]string{"install", "--no-secret", "--no-default-backup-location", "--use-volume-snapshots=false"}, flags...)
}

// stdout returns what a script would get from a pipe.
func stdout(ctx context.Context, program string, args ...string) string {
	GinkgoHelper()
	output, err := cluster.Command(ctx, program, args...).Output()
	Expect(err).NotTo(HaveOccurred())
	return string(output)
}

func itemsOf(manifests string) []unstructured.Unstructured {
	GinkgoHelper()
	var list unstructured.UnstructuredList
	Expect(yaml.Unmarshal([]byte(manifests), &list)).To(Succeed())
	return list.Items
}

// applyAll does what `kubectl apply --server-side --force-conflicts` does.
func applyAll(ctx context.Context, manifests string) {
	GinkgoHelper()
	for _, item := range itemsOf(manifests) {
		Expect(cluster.Client.Patch(ctx, &item, client.Apply, client.FieldOwner("kubectl"), client.ForceOwnership)).To(Succeed())
	}
}

func crds(ctx context.Context) map[string]apiextv1.CustomResourceDefinition {
	GinkgoHelper()
	var list apiextv1.CustomResourceDefinitionList
	Expect(cluster.Client.List(ctx, &list)).To(Succeed())
	byName := map[string]apiextv1.CustomResourceDefinition{}
	for _, item := range list.Items {
		byName[item.Name] = item
	}
	return byName
}

func agentIn(ctx context.Context, namespace string) corev1api.PodSpec {
	GinkgoHelper()
	var agent appsv1api.DaemonSet
	Expect(cluster.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "node-agent"}, &agent)).To(Succeed())
	return agent.Spec.Template.Spec
}

func serverImage(ctx context.Context) string {
	GinkgoHelper()
	var server appsv1api.Deployment
	Expect(cluster.Client.Get(ctx, client.ObjectKey{Namespace: harness.Namespace, Name: "velero"}, &server)).To(Succeed())
	return server.Spec.Template.Spec.Containers[0].Image
}

func expectRetention(agent corev1api.PodSpec, dir string) {
	GinkgoHelper()
	Expect(agent.Containers[0].Args).To(ContainElement("--checkpoint-dir=" + dir))
	Expect(agent.Containers[0].VolumeMounts).To(ContainElement(corev1api.VolumeMount{Name: "checkpoints", MountPath: dir}))
	Expect(agent.Volumes).To(ContainElement(And(HaveField("Name", "checkpoints"), HaveField("HostPath.Path", dir))))
	Expect(agent.Tolerations).To(ConsistOf(corev1api.Toleration{Operator: corev1api.TolerationOpExists}))
}

var _ = Describe("velero install", Ordered, func() {
	startCluster(harness.Options{Bare: true})

	DescribeTable("refuses bad input in one line, and creates nothing",
		func(ctx context.Context, want string, flags ...string) {
			output := refused(ctx, install(flags...)...)
			Expect(strings.Split(strings.TrimSpace(output), "\n")).To(HaveExactElements(ContainSubstring(want)))
			Expect(crds(ctx)).To(BeEmpty())
			Expect(cluster.Client.Get(ctx, client.ObjectKey{Name: harness.Namespace}, &corev1api.Namespace{})).To(MatchError(ContainSubstring("not found")))
		},
		Entry("no image", "--image is required", "--image="),
		Entry("a URL for an image", "is not an image's name", "--image=https://registry.example.com/velero"),
		Entry("a relative folder", `--checkpoint-dir "checkpoints" must be an absolute path`, "--image", image, retention, "--checkpoint-dir=checkpoints"),
		Entry("the kubelet's root", "such as "+checkpoints, "--image", image, retention, "--checkpoint-dir=/var/lib/kubelet/"),
		Entry("a relative kubelet root", `--kubelet-root-dir "kubelet" must be`, "--image", image, retention, "--kubelet-root-dir=kubelet"),
		Entry("a folder without retention", "needs "+retention, "--image", image, "--checkpoint-dir="+checkpoints),
		Entry("retention without an agent", "--use-node-agent=false", "--image", image, retention, "--use-node-agent=false"),
	)

	It("never offers upstream's image", func(ctx context.Context) {
		Expect(stdout(ctx, harness.Stock(), "install", "--help")).To(ContainSubstring(`(default "velero/velero:`))
		Expect(velero(ctx, "install", "--help")).NotTo(ContainSubstring("velero/velero:"))
	})

	It("prints what stock prints when none of our flags is given", func(ctx context.Context) {
		args := install("--image", image, "--use-node-agent", "--use-node-agent-windows", "--features=EnableCSI", "--dry-run", "-o", "yaml")
		Expect(stdout(ctx, harness.Ours(), args...)).To(Equal(stdout(ctx, harness.Stock(), args...)))
	})

	It("prints retention under --dry-run without an API server", func(ctx context.Context) {
		cluster.StopAPIServer()
		manifests := stdout(ctx, harness.Ours(), install("--image", image, retention, "--wait", "--dry-run", "-o", "yaml")...)
		Expect(cluster.StartAPIServer(ctx)).To(Succeed())
		Expect(manifests).To(And(ContainSubstring("name: "+criuCRD), ContainSubstring("--checkpoint-dir="+checkpoints)))
	})

	It("needs no image under --crds-only, and then leaves our CRD out", func(ctx context.Context) {
		velero(ctx, "install", "--crds-only", "--apply", "--image=")
		Expect(crds(ctx)).To(And(HaveKey("restores.velero.io"), Not(HaveKey(criuCRD))))
	})

	Context("over stock", func() {
		BeforeAll(func(ctx context.Context) {
			stdout(ctx, harness.Stock(), install("--image", stockImage, "--use-node-agent")...)
		})

		It("warns that the server stays stock without --apply", func(ctx context.Context) {
			Expect(velero(ctx, install("--image", image)...)).To(ContainSubstring(`goes on running "` + stockImage + `". Add --apply`))
			Expect(serverImage(ctx)).To(Equal(stockImage))
		})

		It("refuses retention without --apply, which would install only the CRD", func(ctx context.Context) {
			Expect(refused(ctx, install("--image", image, retention)...)).To(ContainSubstring("add --apply"))
			Expect(crds(ctx)).NotTo(HaveKey(criuCRD))
		})

		It("switches the image and adds retention with --apply", func(ctx context.Context) {
			Expect(velero(ctx, install("--image", image, retention, "--apply")...)).NotTo(ContainSubstring("Warning"))
			Expect(serverImage(ctx)).To(Equal(image))
			expectRetention(agentIn(ctx, harness.Namespace), checkpoints)
			Expect(crds(ctx)[criuCRD].Spec.Versions).To(Equal(crd.CheckpointRestoreOperator().Spec.Versions))
		})

		It("can be run again", func(ctx context.Context) {
			before := agentIn(ctx, harness.Namespace)
			Expect(velero(ctx, install("--image", image, retention)...)).NotTo(ContainSubstring("Warning"))
			Expect(velero(ctx, install("--image", image, retention, "--apply")...)).NotTo(ContainSubstring("Warning"))
			Expect(agentIn(ctx, harness.Namespace)).To(Equal(before))
		})

		It("goes back to stock with no flag left that stock's agent would fail on", func(ctx context.Context) {
			Expect(velero(ctx, install("--image", stockImage, "--use-node-agent", "--apply")...)).To(ContainSubstring("stops pruning"))
			Expect(agentIn(ctx, harness.Namespace).Containers[0].Args).NotTo(ContainElement(HavePrefix("--checkpoint-dir")))
		})
	})

	DescribeTable("mounts the folder",
		func(ctx context.Context, namespace, dir string, flags ...string) {
			velero(ctx, install(append(flags, "--namespace", namespace, "--image", image, retention)...)...)
			expectRetention(agentIn(ctx, namespace), dir)
		},
		Entry("under --kubelet-root-dir", "k0s", "/var/lib/k0s/kubelet/checkpoints", "--kubelet-root-dir=/var/lib/k0s/kubelet"),
		Entry("that --checkpoint-dir names", "own-disk", "/mnt/checkpoints", "--checkpoint-dir=/mnt//checkpoints/"),
		Entry("with no other host path", "no-host-path", checkpoints, "--node-agent-disable-host-path"),
	)

	It("prints manifests for GitOps that the API server takes", func(ctx context.Context) {
		applyAll(ctx, stdout(ctx, harness.Ours(), install("--namespace=gitops", "--image", image, retention, "--dry-run", "-o", "yaml")...))
		expectRetention(agentIn(ctx, "gitops"), checkpoints)
	})

	It("adds what the Helm values add", func(ctx context.Context) {
		text, err := os.ReadFile(filepath.Join(harness.Root(), "config", "helm", "values.yaml"))
		Expect(err).NotTo(HaveOccurred())
		var values struct {
			Image           struct{ Repository, Tag string }
			DeployNodeAgent bool
			NodeAgent       struct {
				ExtraArgs         []string
				ExtraVolumes      []corev1api.Volume
				ExtraVolumeMounts []corev1api.VolumeMount
				Tolerations       []corev1api.Toleration
			}
		}
		Expect(yaml.UnmarshalStrict(text, &values)).To(Succeed())
		Expect(values.DeployNodeAgent).To(BeTrue())

		velero(ctx, install("--namespace=helm", "--image", image, "--use-node-agent")...)
		agent, extra := agentIn(ctx, "helm"), values.NodeAgent
		agent.Containers[0].Args = append(agent.Containers[0].Args, extra.ExtraArgs...)
		agent.Containers[0].VolumeMounts = append(agent.Containers[0].VolumeMounts, extra.ExtraVolumeMounts...)
		agent.Volumes, agent.Tolerations = append(agent.Volumes, extra.ExtraVolumes...), extra.Tolerations
		Expect(agent).To(Equal(agentIn(ctx, "gitops")))
	})

	It("leaves another operator's CRD alone, and prints a command that upgrades it", func(ctx context.Context) {
		Expect(cluster.Apply(ctx, "", operatorCRD)).To(Succeed())
		before := crds(ctx)[criuCRD].Spec

		output := velero(ctx, "install", "--crds-only", retention, "--apply", "--kubeconfig", cluster.Kubeconfig)
		Expect(crds(ctx)[criuCRD].Spec).To(Equal(before))

		_, command, _ := strings.Cut(output, "To upgrade it, run:\n  velero ")
		command, rest, _ := strings.Cut(command, " | ")
		Expect(rest).To(HavePrefix(`kubectl --kubeconfig "` + cluster.Kubeconfig + `" apply --server-side --force-conflicts -f -` + "\n"))
		applyAll(ctx, stdout(ctx, harness.Ours(), strings.Fields(command)...))
		Expect(crds(ctx)[criuCRD].Spec.Versions).To(Equal(crd.CheckpointRestoreOperator().Spec.Versions))
	})

	It("is undone by velero uninstall, except for our CRD and other namespaces' resources", func(ctx context.Context) {
		Expect(cluster.Apply(ctx, metav1.NamespaceDefault, "{apiVersion: criu.org/v1, kind: CheckpointRestoreOperator, metadata: {name: theirs}}")).To(Succeed())
		velero(ctx, "uninstall", "--force")

		Eventually(crds).WithArguments(ctx).Should(And(HaveLen(1), HaveKey(criuCRD)))
		Expect(crds(ctx)[criuCRD].DeletionTimestamp).To(BeNil())
		theirs := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "criu.org/v1", "kind": "CheckpointRestoreOperator"}}
		Expect(cluster.Client.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "theirs"}, theirs)).To(Succeed())
	})

	It("is not needed to resume a paused Job", func(ctx context.Context) {
		Expect(cluster.Apply(ctx, metav1.NamespaceDefault, pausedJob)).To(Succeed())
		Expect(velero(ctx, "job", "get")).To(ContainSubstring("report"))
		velero(ctx, "job", "resume", "default/report")

		var job batchv1api.Job
		Expect(cluster.Client.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "report"}, &job)).To(Succeed())
		Expect(job.Spec.Parallelism).To(HaveValue(BeEquivalentTo(2)))
	})
})
