//go:build integration

package fields_test

import (
	"context"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/test/harness"
)

// nginxPolicy is not valid YAML, since it repeats a key, and must work all the same.
const nginxPolicy = `version: v1
fieldSelectorPolicies:
- groupResource: 
    group: apiextensions.k8s.io
    resource: customresourcedefinitions
  metadata.name: virtualservers.k8s.nginx.org
  metadata.name: virtualserverroutes.k8s.nginx.org
  metadata.name: transportservers.k8s.nginx.org
  metadata.name: policies.k8s.nginx.org
`

const operatorPolicy = `version: v1
fieldSelectorPolicies:
- groupResource: {group: apiextensions.k8s.io, resource: customresourcedefinitions}
  fieldSelectors:
    metadata.name: "*.queue.example.com"
`

var _ = Describe("Selecting CRDs by name", Ordered, func() {
	wanted := []string{"virtualservers.k8s.nginx.org", "virtualserverroutes.k8s.nginx.org", "transportservers.k8s.nginx.org", "policies.k8s.nginx.org"}
	const includeCRDs = "--include-cluster-scoped-resources=customresourcedefinitions"

	BeforeAll(func(ctx context.Context) {
		for kind, plural := range map[string]string{
			"VirtualServer": "virtualservers", "VirtualServerRoute": "virtualserverroutes", "TransportServer": "transportservers",
			"Policy": "policies", "GlobalConfiguration": "globalconfigurations",
		} {
			defineResource(ctx, kind, plural, "k8s.nginx.org")
		}
		defineResource(ctx, "Ledger", "ledgers", "books.example.com")
		apply(ctx, newNamespace(ctx, "books"), "{apiVersion: books.example.com/v1, kind: Ledger, metadata: {name: sales}}")
		Expect(cluster.CreatePolicy(ctx, "backup-policy-nginx-crd", nginxPolicy)).To(Succeed())
	})

	It("takes repeated fields and no backup name, and adds only the CRDs of saved resources", func(ctx context.Context) {
		out, err := cluster.Velero(ctx, "backup", "create", includeCRDs, "--resource-policies-configmap=backup-policy-nginx-crd")
		Expect(err).NotTo(HaveOccurred())
		name := regexp.MustCompile(`backup-policy-nginx-crd-\d{14}`).FindString(out)
		Expect(name).NotTo(BeEmpty(), out)
		b := finished(ctx, name)
		b.mustBeComplete()

		var all apiextv1.CustomResourceDefinitionList
		Expect(cluster.Client.List(ctx, &all)).To(Succeed())
		expected := slices.Clone(wanted)
		for _, crd := range all.Items {
			if len(b.holds(crd.Name)) > 0 {
				expected = append(expected, crd.Name)
			}
		}
		Expect(b.holds(crds)).To(ConsistOf(expected))
		Expect(b.holds(crds)).To(And(ContainElement("ledgers.books.example.com"), Not(ContainElement("globalconfigurations.k8s.nginx.org"))))
	})

	It("takes the CRDs alone, and sends a selector with every LIST of them", func(ctx context.Context) {
		var b backup
		selectors := selectorsSent("customresourcedefinitions", func() {
			b = complete(ctx, includeCRDs, "--exclude-namespace-scoped-resources=*", "--resource-policies-configmap=backup-policy-nginx-crd")
		})
		Expect(b.holds(crds)).To(ConsistOf(wanted))
		Expect(b.messages("warnings")).To(BeEmpty())
		Expect(selectors).To(And(HaveEach(HavePrefix("metadata.name=")), ContainElement("metadata.name=policies.k8s.nginx.org")))
	})

	It("adds a custom resource's CRD although an exception names it, and logs that", func(ctx context.Context) {
		b := complete(ctx, "--include-namespaces=books", "--include-cluster-resources", "--include-resources=ledgers,crd",
			"--field-selector=crd:metadata.name=*.example.com,metadata.name!=*.example.com")
		Expect(b.holds(crds)).To(ConsistOf("ledgers.books.example.com"))
		Expect(b.log()).To(MatchRegexp(`no field selector picked.*name=ledgers.books.example.com`))
	})

	It("adds no CRD when CRDs are excluded outright", func(ctx context.Context) {
		b := complete(ctx, "--include-namespaces=books", "--exclude-cluster-scoped-resources=crd", "--field-selector=ledgers:metadata.name=sales")
		Expect(b.holds("ledgers.books.example.com")).To(ConsistOf("books/sales"))
		Expect(b.holds(crds)).To(BeEmpty())
	})

	It("moves an operator, with the CRD that has no objects, to an empty cluster", func(ctx context.Context) {
		defineResource(ctx, "Broker", "brokers", "queue.example.com")
		defineResource(ctx, "Rebalance", "rebalances", "queue.example.com")
		defineResource(ctx, "Dashboard", "dashboards", "charts.example.com")
		apply(ctx, newNamespace(ctx, "queue"), "{apiVersion: queue.example.com/v1, kind: Broker, metadata: {name: orders}}")
		b := complete(ctx, "--include-namespaces=queue", includeCRDs, withPolicy(ctx, operatorPolicy))
		Expect(b.holds(crds)).To(ConsistOf("brokers.queue.example.com", "rebalances.queue.example.com"))
		Expect(b.holds("brokers.queue.example.com")).To(ConsistOf("queue/orders"))

		second, err := harness.Start(ctx, harness.Options{Storage: cluster.Storage, NoServer: true})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(second.Stop)
		Expect(second.StartServer(ctx, harness.ServerOptions{Args: []string{"--backup-sync-period=1s", "--client-qps=1000"}})).Error().NotTo(HaveOccurred())
		Eventually(func() error {
			return second.Client.Get(ctx, client.ObjectKeyFromObject(b), &velerov1api.Backup{})
		}).Should(Succeed())
		restore, err := second.Restore(ctx, "move", b.Name, "--include-namespaces=queue", "--include-cluster-resources=true")
		Expect(err).NotTo(HaveOccurred())
		Expect(restore.Status.Phase).To(Equal(velerov1api.RestorePhaseCompleted))

		broker := &unstructured.Unstructured{}
		broker.SetAPIVersion("queue.example.com/v1")
		broker.SetKind("Broker")
		Expect(second.Client.Get(ctx, client.ObjectKey{Namespace: "queue", Name: "orders"}, broker)).To(Succeed())
		Expect(second.Apply(ctx, "queue", "{apiVersion: queue.example.com/v1, kind: Rebalance, metadata: {name: first}}")).To(Succeed())
		var restored apiextv1.CustomResourceDefinitionList
		Expect(second.Client.List(ctx, &restored)).To(Succeed())
		Expect(slices.DeleteFunc(restored.Items, func(crd apiextv1.CustomResourceDefinition) bool {
			return !strings.HasSuffix(crd.Name, ".example.com")
		})).To(HaveLen(2))
	})
})

// selectorsSent returns the field selector of each LIST of a resource that the
// API server's audit log shows while action runs.
func selectorsSent(resource string, action func()) []string {
	GinkgoHelper()
	requests, err := cluster.Audit(action)
	Expect(err).NotTo(HaveOccurred())
	var selectors []string
	for _, request := range requests {
		if request.Verb == "list" && request.ObjectRef.Resource == resource {
			selectors = append(selectors, request.Query("fieldSelector"))
		}
	}
	return selectors
}
