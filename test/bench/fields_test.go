//go:build bench

package bench_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"golang.org/x/sync/errgroup"
	corev1api "k8s.io/api/core/v1"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"github.com/velero-policies/velero-policies/test/harness"
)

// The peer is stock's names filter, which lists everything and then compares
// names. The floor is stock with the same objects labelled beforehand.
var wantedLabel = &metav1.LabelSelector{MatchLabels: map[string]string{"wanted": "true"}}

func TestFieldSelectorsOnSecrets(t *testing.T) {
	m := startBackupMeter(t)
	createSecrets(t, m.Cluster, "small", 1_000)
	names := createSecrets(t, m.Cluster, "large", 10_000)
	var everyTenth []string
	for i := 0; i < len(names); i += 10 {
		everyTenth = append(everyTenth, names[i])
	}
	thousand := strings.Join(everyTenth, ", ")

	secrets := func(name, binary, namespace string, objects int, policy string) backupCase {
		spec := velerov1api.BackupSpec{IncludedNamespaces: []string{namespace}, IncludedNamespaceScopedResources: []string{"secrets"}}
		return backupCase{name: name, binary: binary, spec: spec, policy: policy, resource: "secrets", objects: objects}
	}
	ours := func(name, namespace string, objects int, fields string) backupCase {
		return secrets(name, harness.Ours(), namespace, objects, "fieldSelectorPolicies: [{groupResource: {resource: secrets}, "+fields+"}]")
	}
	peer := func(name string, objects int, names string) backupCase {
		return secrets(name, harness.Stock(), "large", objects,
			"namespacedFilterPolicies: [{namespaces: [large], resourceFilters: [{kinds: [Secret], names: ["+names+"]}]}]")
	}
	noPolicy := func(name, binary string) backupCase {
		c := secrets(name, binary, "small", 1_000, "")
		c.spec.IncludedNamespaceScopedResources, c.allTraffic = nil, true
		return c
	}
	floor := secrets("100 of 10,000: floor", harness.Stock(), "large", 100, "")
	floor.spec.LabelSelector = wantedLabel

	cost := m.measure(t, "Secrets of 4 KB",
		// One glob is the peer's cheapest way to these 100: its CPU grows with each name.
		peer("100 of 10,000: peer", 100, `"tls-*"`),
		floor,
		ours("100 of 10,000 by type", "large", 100, "type: example.com/tls"),
		ours("100 of 1,000 by type", "small", 100, "type: example.com/tls"),
		ours("100 of 10,000 by glob", "large", 100, `metadata.name: "tls-*"`),
		noPolicy("No policy: stock", harness.Stock()),
		noPolicy("No policy: ours", harness.Ours()),
	)
	var (
		peer100, floor100 = cost["100 of 10,000: peer"], cost["100 of 10,000: floor"]
		byType, byGlob    = cost["100 of 10,000 by type"], cost["100 of 10,000 by glob"]
		stock, patched    = cost["No policy: stock"], cost["No policy: ours"]
	)
	printTargets("Secrets",
		atLeast(t, "By type: peer's CPU / ours", peer100.cpu, byType.cpu, 15),
		atMost(t, "By type: our bytes on the wire / floor", byType.sent, floor100.sent, 1.2),
		atMost(t, "By type: our peak memory / floor", byType.memory, floor100.memory, 1.2),
		atMost(t, "By type: our CPU among 10,000 / among 1,000", byType.cpu, cost["100 of 1,000 by type"].cpu, 1.3),
		atLeast(t, "By glob: peer's CPU / ours", peer100.cpu, byGlob.cpu, 3),
		atLeast(t, "By glob: peer's bytes on the wire / ours", peer100.sent, byGlob.sent, 3),
		atMost(t, "No policy: our requests / stock's", patched.requests, stock.requests, 1.03),
		atMost(t, "No policy: our bytes on the wire / stock's", patched.sent, stock.sent, 1.03),
	)

	// This peer is by far the slowest case, so it comes last.
	cost = m.measure(t, "Many names",
		peer("1,000 of 10,000: peer", 1_000, thousand),
		ours("1,000 of 10,000 by name", "large", 1_000, "metadata.name: ["+thousand+"]"),
	)
	peer1000, byName := cost["1,000 of 10,000: peer"], cost["1,000 of 10,000 by name"]
	printTargets("Many names",
		atLeast(t, "1,000 by name: peer's CPU / ours", peer1000.cpu, byName.cpu, 3),
		atLeast(t, "1,000 by name: peer's bytes on the wire / ours", peer1000.sent, byName.sent, 3),
	)
}

func TestFieldSelectorsOnCRDs(t *testing.T) {
	m := startBackupMeter(t)
	names := strings.Join(createCRDs(t, m.Cluster, 165, 4), ", ")
	crds := func(name, binary, policy string) backupCase {
		spec := velerov1api.BackupSpec{IncludedClusterScopedResources: []string{"customresourcedefinitions"}, ExcludedNamespaceScopedResources: []string{"*"}}
		return backupCase{name: name, binary: binary, spec: spec, policy: policy, resource: "customresourcedefinitions.apiextensions.k8s.io", objects: 4}
	}
	floor := crds("4 of 165: floor", harness.Stock(), "")
	floor.spec.LabelSelector = wantedLabel

	cost := m.measure(t, "CRDs of 50 KB",
		crds("4 of 165: peer", harness.Stock(), "clusterScopedFilterPolicy: {resourceFilters: [{kinds: [CustomResourceDefinition], names: ["+names+"]}]}"),
		floor,
		crds("4 of 165 by name", harness.Ours(), "fieldSelectorPolicies: [{groupResource: {resource: crd}, metadata.name: ["+names+"]}]"),
	)
	byName, byLabel := cost["4 of 165 by name"], cost["4 of 165: floor"]
	printTargets("CRDs",
		atMost(t, "By name: our bytes listed / floor", byName.listed, byLabel.listed, 1.5),
		// One CRD is too small for the API server to compress, and four together are not.
		// No selector can ask for four names at once, so a client cannot change this ratio.
		[]string{"By name: our bytes on the wire / floor", fmt.Sprintf("%.2f", float64(byName.sent)/float64(byLabel.sent)), "none", ""},
	)
}

// createSecrets spreads 100 Secrets with a type, a label and a name prefix of their own evenly among the others.
func createSecrets(t *testing.T, cluster *harness.Cluster, namespace string, count int) (names []string) {
	t.Helper()
	require.NoError(t, cluster.CreateNamespace(t.Context(), namespace))
	random := rand.NewChaCha8([32]byte{})
	var group errgroup.Group
	group.SetLimit(8)
	for i := range count {
		// Like a key, it does not compress. It is 4 KB in base64.
		data := make([]byte, 3000)
		_, _ = random.Read(data) // It never fails.
		secret := &corev1api.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprintf("app-%05d", i)}, Data: map[string][]byte{"key": data}}
		if i%(count/100) == 0 {
			secret.Name, secret.Type, secret.Labels = fmt.Sprintf("tls-%05d", i), "example.com/tls", wantedLabel.MatchLabels
		}
		names = append(names, secret.Name)
		group.Go(func() error { return cluster.Client.Create(t.Context(), secret.DeepCopy()) })
	}
	require.NoError(t, group.Wait())
	return names
}

// createCRDs adds CRDs until the cluster has total, and returns the names of those that it labelled.
func createCRDs(t *testing.T, cluster *harness.Cluster, total, wanted int) (names []string) {
	t.Helper()
	var existing apiextv1.CustomResourceDefinitionList
	require.NoError(t, cluster.Client.List(t.Context(), &existing))
	api, err := discovery.NewDiscoveryClientForConfig(cluster.Config)
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(1, 1))
	count := total - len(existing.Items)
	for i := range count {
		// Most of a real CRD is descriptions, which compress well.
		properties := map[string]apiextv1.JSONSchemaProps{}
		for field := range 200 {
			var description strings.Builder
			for description.Len() < 200 {
				fmt.Fprintf(&description, "word%d ", random.IntN(300))
			}
			properties[fmt.Sprint("field", field)] = apiextv1.JSONSchemaProps{Type: "string", Description: description.String()}
		}
		plural, group := fmt.Sprintf("kind%ds", i), fmt.Sprintf("operator%d.example.com", i)
		crd := &apiextv1.CustomResourceDefinition{
			ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group},
			Spec: apiextv1.CustomResourceDefinitionSpec{
				Group: group, Scope: apiextv1.NamespaceScoped, Names: apiextv1.CustomResourceDefinitionNames{Plural: plural, Kind: fmt.Sprint("Kind", i)},
				Versions: []apiextv1.CustomResourceDefinitionVersion{{
					Name: "v1", Served: true, Storage: true,
					Schema: &apiextv1.CustomResourceValidation{OpenAPIV3Schema: &apiextv1.JSONSchemaProps{Type: "object", Properties: properties}},
				}},
			},
		}
		if i < wanted {
			crd.Labels, names = maps.Clone(wantedLabel.MatchLabels), append(names, crd.Name)
		}
		require.NoError(t, cluster.Client.Create(t.Context(), crd))
		if i%10 != 0 && i < count-1 {
			continue
		}
		// Publishing a schema is heavy work, and a backlog of it makes the API server time out.
		require.NoError(t, harness.Poll(t.Context(), func(ctx context.Context) (bool, error) {
			return api.RESTClient().Get().AbsPath("/openapi/v3/apis", group, "v1").Do(ctx).Error() == nil, nil
		}))
	}
	return names
}
