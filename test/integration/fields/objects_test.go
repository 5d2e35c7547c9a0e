//go:build integration

package fields_test

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1api "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const plainVersion = "{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}"

// tieredVersion lets objects be selected by spec.tier.
const tieredVersion = `{name: v1, served: true, storage: true, selectableFields: [{jsonPath: .spec.tier}],
  schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {tier: {type: string}}}}}}}`

func apply(ctx context.Context, namespace string, manifests ...string) {
	GinkgoHelper()
	Expect(cluster.Apply(ctx, namespace, strings.Join(manifests, "\n---\n"))).To(Succeed())
}

func create(ctx context.Context, objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Expect(cluster.Client.Create(ctx, object)).To(Succeed())
	}
}

func newNamespace(ctx context.Context, name string) string {
	GinkgoHelper()
	Expect(cluster.CreateNamespace(ctx, name)).To(Succeed())
	return name
}

// defineResource creates the CRD of a namespaced resource, and waits until discovery shows it.
func defineResource(ctx context.Context, kind, plural, group string, versions ...string) {
	GinkgoHelper()
	if len(versions) == 0 {
		versions = []string{plainVersion}
	}
	apply(ctx, "", fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.%s},
  spec: {group: %[2]s, scope: Namespaced, names: {plural: %[1]s, kind: %[3]s}, versions: [%[4]s]}}`, plural, group, kind, strings.Join(versions, ", ")))
	Eventually(func() error {
		_, err := cluster.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind})
		return err
	}).Should(Succeed())
}

func secret(namespace, name, secretType string, labels ...string) *corev1api.Secret {
	s := &corev1api.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Type: corev1api.SecretType(secretType)}
	for _, label := range labels {
		metav1.SetMetaDataLabel(&s.ObjectMeta, label, "true")
	}
	return s
}

func createPod(ctx context.Context, namespace, name, node string, phase corev1api.PodPhase, claims ...string) {
	GinkgoHelper()
	pod := &corev1api.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       corev1api.PodSpec{NodeName: node, Containers: []corev1api.Container{{Name: "main", Image: "registry.example.com/app"}}},
	}
	for _, claim := range claims {
		source := corev1api.VolumeSource{PersistentVolumeClaim: &corev1api.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1api.Volume{Name: claim, VolumeSource: source})
	}
	create(ctx, pod)
	Expect(cluster.SetPodPhase(ctx, pod, phase)).To(Succeed())
}

// claim is the manifest of a claim that binds to the named volume, or stays Pending.
func claim(name, volumeName string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s},
  spec: {accessModes: [ReadWriteMany], storageClassName: "", volumeName: %q, resources: {requests: {storage: 1Gi}}}}`, name, volumeName)
}

func volume(name, moreSpec string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s},
  spec: {accessModes: [ReadWriteMany], capacity: {storage: 1Gi}, hostPath: {path: /srv/%[1]s}, %s}}`, name, moreSpec)
}

// in prefixes names with their namespace.
func in(namespace string, names ...string) []string {
	for i := range names {
		names[i] = namespace + "/" + names[i]
	}
	return names
}
