package fieldselect

import (
	"context"
	"sync"

	"github.com/vmware-tanzu/velero/pkg/client"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/velero-policies/velero-policies/internal/fieldquery"
	"github.com/velero-policies/velero-policies/internal/fieldrule"
)

// selectingFactory hands out a selectingClient for each resource that has rules.
type selectingFactory struct {
	client.DynamicFactory
	selection *Selection
	// excluded remembers Velero's verdicts on namespaces, each of which compiles globs.
	excluded sync.Map
}

func (f *selectingFactory) ClientForGroupVersionResource(gv schema.GroupVersion, resource metav1.APIResource, namespace string) (client.Dynamic, error) {
	plain, err := f.DynamicFactory.ClientForGroupVersionResource(gv, resource, namespace)
	state := f.selection.resources[gv.WithResource(resource.Name).GroupResource()]
	if err != nil || state == nil {
		return plain, err
	}
	resource.Group, resource.Version = gv.Group, gv.Version
	source := fieldquery.Source{Reader: f.selection.reader, Dynamic: f.DynamicFactory, Resource: resource, Namespace: namespace, Skip: f.excludes}
	return &selectingClient{Dynamic: plain, selection: f.selection, state: state, source: source}, nil
}

func (f *selectingFactory) excludes(namespace string) bool {
	verdict, known := f.excluded.Load(namespace)
	if !known {
		verdict = !f.selection.filters.Namespaces.ShouldInclude(namespace)
		f.excluded.Store(namespace, verdict)
	}
	return verdict == true
}

// selectingClient answers a LIST with the objects that the rules select.
type selectingClient struct {
	client.Dynamic
	selection *Selection
	state     *resourceState
	source    fieldquery.Source
}

// List keeps the collector's label selector and page size for each request that
// it makes, and returns all that they found as a single page.
func (c *selectingClient) List(options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	s, source := c.selection, c.source
	source.Options = options
	plan := fieldrule.Plan(c.state.rules, fieldrule.Scope{
		Namespaced: source.Resource.Namespaced,
		Namespace:  source.Namespace,
		Namespaces: len(s.filters.NamespacesToList),
	})
	for _, request := range plan {
		s.log.Debugf("Listing %s in namespace %q with field selector %q, metadata only: %t",
			source.Resource.Name, source.Namespace, request.Selector, request.MetadataOnly)
	}
	// Velero's collector has no context to pass on.
	items, matches, err := source.Fetch(context.Background(), plan)

	s.mu.Lock()
	defer s.mu.Unlock()
	c.state.listed = true
	if err != nil {
		c.state.failed = true
		return nil, err
	}
	for rule, keys := range matches {
		list := keys.UnsortedList()
		s.matches.Add(rule, list...)
		c.state.picked.Insert(list...)
	}
	return &unstructured.UnstructuredList{Items: items}, nil
}
