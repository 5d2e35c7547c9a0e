package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	corev1api "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// CreateNamespace makes sure that a namespace exists and accepts Pods.
func (c *Cluster) CreateNamespace(ctx context.Context, name string) error {
	return errors.Join(
		client.IgnoreAlreadyExists(c.Client.Create(ctx, &corev1api.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})),
		client.IgnoreAlreadyExists(c.Client.Create(ctx, &corev1api.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "default"}})),
	)
}

// CreatePolicy stores a policy file as `kubectl create configmap --from-file` does.
func (c *Cluster) CreatePolicy(ctx context.Context, name, text string) error {
	configMap := &corev1api.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name}}
	if utf8.ValidString(text) {
		configMap.Data = map[string]string{"policy.yaml": text}
	} else {
		configMap.BinaryData = map[string][]byte{"policy.yaml": []byte(text)}
	}
	return c.Client.Create(ctx, configMap)
}

// Apply applies each object in a YAML stream, in namespace where it names none.
// It waits for a kind whose CRD is not yet served.
func (c *Cluster) Apply(ctx context.Context, namespace, manifests string) error {
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var object unstructured.Unstructured
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if object.Object == nil {
			continue
		}
		if object.GetNamespace() == "" {
			object.SetNamespace(namespace)
		}
		var applyErr error
		waitErr := Poll(ctx, func(ctx context.Context) (bool, error) {
			applyErr = c.Client.Patch(ctx, &object, client.Apply, client.FieldOwner("harness"), client.ForceOwnership)
			return !meta.IsNoMatchError(applyErr) && !apierrors.IsUnexpectedServerError(applyErr), nil
		})
		if err := errors.Join(applyErr, waitErr); err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
}

// SetPodPhase writes the phase that a kubelet would report.
func (c *Cluster) SetPodPhase(ctx context.Context, pod *corev1api.Pod, phase corev1api.PodPhase) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := c.Client.Get(ctx, client.ObjectKeyFromObject(pod), pod); err != nil {
			return err
		}
		pod.Status.Phase = phase
		return c.Client.Status().Update(ctx, pod)
	})
}
