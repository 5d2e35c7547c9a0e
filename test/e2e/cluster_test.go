//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1api "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// unique returns a name that no earlier run on this cluster has used.
func unique(prefix string) string { return prefix + "-" + rand.String(5) }

// combinedOutput returns all that a command prints. An error holds that text too.
func combinedOutput(cmd *exec.Cmd) (string, error) {
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %s\n%s", cmd, err.Error(), output) // wrapped, Gomega would print the whole process state
	}
	return string(output), err
}

func kubectlCommand(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "kubectl", append([]string{"--context", kubeContext}, args...)...)
}

func kubectl(ctx context.Context, args ...string) string {
	GinkgoHelper()
	output, err := combinedOutput(kubectlCommand(ctx, args...))
	Expect(err).NotTo(HaveOccurred())
	return output
}

// apply applies YAML, after filling it in as fmt.Sprintf does.
func apply(ctx context.Context, namespace, manifests string, args ...any) {
	GinkgoHelper()
	cmd := kubectlCommand(ctx, "apply", "--namespace", namespace, "--server-side", "--filename", "-")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(manifests, args...))
	Expect(combinedOutput(cmd)).Error().NotTo(HaveOccurred())
}

// get reads an object, for use in Eventually or Expect.
func get[T any, P interface {
	*T
	client.Object
}](ctx context.Context, namespace, name string) (P, error) {
	object := P(new(T))
	return object, kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object)
}

func podsIn(ctx context.Context, namespace string, options ...client.ListOption) []corev1api.Pod {
	GinkgoHelper()
	var pods corev1api.PodList
	Expect(kube.List(ctx, &pods, append(options, client.InNamespace(namespace))...)).To(Succeed())
	return pods.Items
}

// deleteLater removes an object, if it exists by then, when the spec or suite ends.
func deleteLater(object client.Object) {
	DeferCleanup(func(ctx context.Context) error { return client.IgnoreNotFound(kube.Delete(ctx, object)) })
}

// namespaceName returns the name for a namespace that a restore or an install will create.
func namespaceName(prefix string) string {
	name := unique(prefix)
	deleteLater(&corev1api.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	return name
}

// newNamespace returns a namespace that accepts Pods.
func newNamespace(ctx context.Context, prefix string) string {
	GinkgoHelper()
	name := namespaceName(prefix)
	Expect(kube.Create(ctx, &corev1api.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})).To(Succeed())
	Eventually(get[corev1api.ServiceAccount]).WithArguments(ctx, name, "default").ShouldNot(BeNil())
	return name
}

// deleteNamespace returns once the namespace is gone.
func deleteNamespace(ctx context.Context, name string) {
	GinkgoHelper()
	kubectl(ctx, "delete", "namespace", name, "--timeout=3m")
}

func waitForRollout(ctx context.Context, namespace, workload string) {
	GinkgoHelper()
	kubectl(ctx, "rollout", "status", "--namespace", namespace, workload, "--timeout=3m")
}
