//go:build integration

package fields_test

import (
	"context"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/internal/fieldquery"
	"github.com/velero-policies/velero-policies/internal/fieldrule"
	"github.com/velero-policies/velero-policies/test/harness"
)

var _ = Describe("Validation", func() {
	mustFail := func(b backup, problems ...any) {
		GinkgoHelper()
		Expect(b.Status.Phase).To(Equal(velerov1api.BackupPhaseFailedValidation))
		Expect(b.Status.ValidationErrors).To(ConsistOf(problems...))
		Expect(cluster.BackupFile(b.Name)).NotTo(BeAnExistingFile())
	}

	It("reports every bad entry at once, before anything is backed up", func(ctx context.Context) {
		defineResource(ctx, "Gadget", "gadgets", "parts.example.com", tieredVersion)
		mustFail(backUp(ctx, "--field-selector=po:status.phase!=Failed", withEntries(ctx,
			"{groupResource: {resource: pods}, spec.colour: red}",
			"{groupResource: {resource: configmaps}, except: {data.key: x}}",
			"{groupResource: {resource: gadgets}, spec.tier: gold, spec.size: large}",
			"{groupResource: {resource: secrts}}",
			"{groupResource: {group: apps/v1, resource: deployments}}",
			"{groupResource: {resource: crd}, metadata.namespace: shop}",
			"{groupResource: {resource: nodes}, except: {metadata.namespace: shop}}",
			"{groupResource: {resource: ns}, metadata.name: shop}",
			"{groupResource: {group: events.k8s.io, resource: events}, type: Warning}",
			"{groupResource: {resource: componentstatuses}}",
			"{groupResource: {resource: pod}, except: {status.phase: Succeeded}}",
		)),
			MatchRegexp(`^fieldSelectorPolicies\[0\] \(line 3\): pods .*"spec.colour"`),
			MatchRegexp(`\[1\] .*configmaps .*"data.key"`),
			MatchRegexp(`\[2\] .*gadgets.parts.example.com .*"spec.size"`),
			MatchRegexp(`\[3\] .*no resource "secrts"; did you mean "secrets"`),
			MatchRegexp(`\[4\] .*did you mean "deployments.apps"`),
			MatchRegexp(`\[5\] .*customresourcedefinitions.* are cluster-scoped`),
			MatchRegexp(`\[6\] .*nodes are cluster-scoped`),
			MatchRegexp(`\[7\] .*--include-namespaces`),
			MatchRegexp(`\[8\] .*core group`),
			MatchRegexp(`\[9\] .*cannot back up "componentstatuses"`),
			MatchRegexp(`^--field-selector .*\[10\] .*cancel each other.*except: \{status.phase: \["Succeeded", "Failed"\]\}`),
		)
	})

	It("refuses a bad annotation that did not come through the CLI", func(ctx context.Context) {
		for value, problem := range map[string]string{"secrets:type=a": "want a JSON list", `["secrets"]`: "want RESOURCE:SELECTOR"} {
			name := unique("annotated")
			create(ctx, &velerov1api.Backup{ObjectMeta: metav1.ObjectMeta{
				Namespace: harness.Namespace, Name: name, Annotations: map[string]string{fieldrule.Annotation: value},
			}})
			mustFail(finished(ctx, name), ContainSubstring(problem))
		}
	})

	It("notices that a resource has gone since the last discovery", func(ctx context.Context) {
		defineResource(ctx, "Fad", "fads", "gone.example.com")
		flags := []string{"--include-namespaces=default", "--include-resources=fads", "--field-selector=fads:metadata.name=a"}
		complete(ctx, flags...)
		crd := &apiextv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "fads.gone.example.com"}}
		Expect(cluster.Client.Delete(ctx, crd)).To(Succeed())
		Eventually(func() error { return cluster.Client.Get(ctx, client.ObjectKeyFromObject(crd), crd) }).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))

		mustFail(backUp(ctx, flags...), ContainSubstring(`no resource "fads"`))
	})

	It("checks each version when Velero backs up all of them", func(ctx context.Context) {
		defineResource(ctx, "Lease", "leases", "versions.example.com", tieredVersion,
			"{name: v1beta1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}")
		flags := []string{"--include-namespaces=default", "--include-resources=leases.versions.example.com", "--field-selector=leases.versions.example.com:spec.tier=gold"}
		complete(ctx, flags...)

		startServer(ctx, "--features=EnableAPIGroupVersions")
		DeferCleanup(func(ctx context.Context) { startServer(ctx) })
		mustFail(backUp(ctx, flags...), ContainSubstring(`(version v1beta1) cannot be selected by the field "spec.tier"`))
	})

	It("lets the backup go on when the check itself fails", func(ctx context.Context) {
		ns := newNamespace(ctx, "unchecked")
		create(ctx, secret(ns, "wanted", "a"), secret(ns, "other", "b"))
		intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
			if r.URL.Query().Get("limit") == "1" {
				refuse(w, apierrors.NewServiceUnavailable("not now"))
				return
			}
			apiServer.ServeHTTP(w, r)
		})

		b := backUp(ctx, "--include-namespaces", ns, "--field-selector=secrets:type=a", "--field-selector=pods:spec.colour=red")
		Expect(b.Status.Phase).To(Equal(velerov1api.BackupPhasePartiallyFailed))
		Expect(b.holds("secrets")).To(Equal(in(ns, "wanted")))
		Expect(b.messages("errors")).To(HaveEach(ContainSubstring("spec.colour")))
		Expect(b.messages("warnings")).To(BeEmpty())
	})

	It("only warns of a group that discovery missed, and still refuses a typing error", func(ctx context.Context) {
		// No such Service exists, so the API server has nothing to connect to.
		apply(ctx, "", `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.down.example.com},
  spec: {group: down.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: absent}}}`)
		DeferCleanup(func(ctx context.Context) {
			service := &unstructured.Unstructured{}
			service.SetAPIVersion("apiregistration.k8s.io/v1")
			service.SetKind("APIService")
			service.SetName("v1.down.example.com")
			Expect(cluster.Client.Delete(ctx, service)).To(Succeed())
		})
		entries, _ := fieldrule.ParseFlags([]string{"zyzzyvas.down.example.com:metadata.name=a"})
		Eventually(func() ([]error, error) {
			_, problems, err := fieldquery.Count(ctx, cluster.Config, entries)
			return problems, err
		}).Should(ConsistOf(MatchError(ContainSubstring("does not answer"))))

		b := complete(ctx, "--include-namespaces=default", "--include-resources=secrets",
			"--field-selector=zyzzyvas.down.example.com:metadata.name=a", "--field-selector=zyzzyvas:metadata.name=a")
		Expect(b.messages("warnings")).To(ContainElements(
			ContainSubstring(`"zyzzyvas.down.example.com": the API group down.example.com does not answer`),
			ContainSubstring(`"zyzzyvas": the API group down.example.com does not answer`),
		))
		mustFail(backUp(ctx, "--field-selector=secrts:type=a"), ContainSubstring(`did you mean "secrets"`))
	})

	It("counts what each entry matches, for a look before the backup", func(ctx context.Context) {
		ns := newNamespace(ctx, "counted")
		create(ctx, secret(ns, "count-1", "counted"), secret(ns, "count-2", "counted"), secret(ns, "count-3", "other"))
		entries, _ := fieldrule.ParseFlags(strings.Fields("secrets:type=counted secret:metadata.name=count-* secrets:metadata.name=count-4"))

		tallies, problems, err := fieldquery.Count(ctx, cluster.Config, entries)
		Expect(err).NotTo(HaveOccurred())
		Expect(problems).To(BeEmpty())
		Expect(tallies).To(Equal([]fieldquery.Tally{
			{Place: entries[0].Place, Resource: "secrets", Objects: 2},
			{Place: entries[1].Place, Resource: "secrets", Objects: 3},
			{Place: entries[2].Place, Resource: "secrets", MissingNames: []string{"count-4"}},
		}))
	})
})
