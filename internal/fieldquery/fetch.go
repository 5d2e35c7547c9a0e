package fieldquery

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/vmware-tanzu/velero/pkg/client"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/pager"
	kbclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/internal/fieldrule"
)

// inFlight requests are enough to reach the client's rate limit across a slow network.
const inFlight = 8

// Source is one version of a resource, in one namespace or across the cluster.
type Source struct {
	Reader  kbclient.Reader
	Dynamic client.DynamicFactory
	// Resource has its Group and Version filled in.
	Resource  metav1.APIResource
	Namespace string
	// Options give the label selector and the page size of every LIST.
	Options metav1.ListOptions
	// Skip names the namespaces whose objects are of no use. It may be nil.
	Skip func(namespace string) bool
}

// Fetch carries out a plan. It returns each selected object once, in the order
// of namespace and name, or an error: never a part of them.
func (s Source) Fetch(ctx context.Context, plan []fieldrule.Request) ([]unstructured.Unstructured, Matches, error) {
	f := &fetch{Source: s, matches: Matches{}, objects: map[types.NamespacedName]*unstructured.Unstructured{}}
	if err := each(ctx, plan, f.run); err != nil {
		return nil, nil, err
	}

	var unread []types.NamespacedName
	for key, object := range f.objects {
		if object == nil {
			unread = append(unread, key)
		}
	}
	if err := each(ctx, unread, f.get); err != nil {
		return nil, nil, err
	}

	items := make([]unstructured.Unstructured, 0, len(f.objects))
	for _, key := range slices.SortedFunc(maps.Keys(f.objects), byNamespaceAndName) {
		items = append(items, *f.objects[key])
	}
	return items, f.matches, nil
}

type fetch struct {
	Source

	mu      sync.Mutex
	matches Matches
	// objects holds nil for an object of which only the name has been read.
	objects map[types.NamespacedName]*unstructured.Unstructured
}

func (f *fetch) run(ctx context.Context, request fieldrule.Request) error {
	wanted, listed, err := f.list(ctx, request)
	if err == nil && request.MetadataOnly && fieldrule.WorthListingWhole(len(wanted), listed) {
		request.MetadataOnly = false
		wanted, _, err = f.list(ctx, request)
	}
	if err != nil {
		return err
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	for _, object := range wanted {
		key := keyOf(object)
		for _, rule := range request.Rules {
			if rule.Admits(key.Namespace, key.Name) {
				f.matches.Add(rule, key)
			}
		}
		if f.objects[key] == nil {
			f.objects[key], _ = object.(*unstructured.Unstructured)
		}
	}
	return nil
}

func (f *fetch) get(_ context.Context, key types.NamespacedName) error {
	resource, err := f.client(key.Namespace)
	if err != nil {
		return err
	}
	object, err := persistently(func() (*unstructured.Unstructured, error) { return resource.Get(key.Name, metav1.GetOptions{}) })

	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case apierrors.IsNotFound(err):
		// Deleted since the LIST: a LIST made now would not hold it either.
		delete(f.objects, key)
		for _, keys := range f.matches {
			keys.Delete(key)
		}
	case err != nil:
		return fmt.Errorf("getting %s %q: %w", f.Resource.Name, key.Name, err)
	default:
		f.objects[key] = object
	}
	return nil
}

// list reads all pages of a request, and returns the wanted objects and the
// number that came back. Names and namespaces are checked even where they were
// sent, because an aggregated API may ignore selectors.
func (s Source) list(ctx context.Context, request fieldrule.Request) (wanted []metav1.Object, listed int, err error) {
	// The pager follows empty pages, and starts again when its token has expired.
	// It gets each page emptied, so that unwanted objects do not pile up.
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := persistently(func() (kbclient.ObjectList, error) { return s.page(ctx, request.MetadataOnly, options) })
		if err != nil {
			return nil, err
		}
		if options.Continue == "" {
			wanted, listed = nil, 0
		}
		err = meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
			listed++
			object, err := meta.Accessor(item)
			if err == nil && s.wants(request, object) {
				wanted = append(wanted, object)
			}
			return err
		})
		return &metav1.List{ListMeta: metav1.ListMeta{Continue: page.GetContinue()}}, err
	})
	pages.PageSize = s.Options.Limit

	options := s.Options
	options.FieldSelector = request.Selector
	if _, _, err := pages.List(ctx, options); err != nil {
		return nil, 0, fmt.Errorf("listing %s for %s: %w", s.Resource.Name, request.Rules[0].Place, err)
	}
	return wanted, listed, nil
}

func (s Source) wants(request fieldrule.Request, object metav1.Object) bool {
	namespace, name := object.GetNamespace(), object.GetName()
	return slices.ContainsFunc(request.Rules, func(rule *fieldrule.Rule) bool { return rule.Admits(namespace, name) }) &&
		(namespace == "" || s.Skip == nil || !s.Skip(namespace))
}

func (s Source) page(ctx context.Context, metadataOnly bool, options metav1.ListOptions) (kbclient.ObjectList, error) {
	if metadataOnly {
		return listMetadata(ctx, s.Reader, s.Resource, s.Namespace, options)
	}
	resource, err := s.client(s.Namespace)
	if err != nil {
		return nil, err
	}
	return resource.List(options)
}

func (s Source) client(namespace string) (client.Dynamic, error) {
	version := schema.GroupVersion{Group: s.Resource.Group, Version: s.Resource.Version}
	return s.Dynamic.ClientForGroupVersionResource(version, s.Resource, namespace)
}

// each calls do for every item, a few at a time, until one fails.
func each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	for _, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(ctx, item)
		})
	}
	return group.Wait()
}

func byNamespaceAndName(a, b types.NamespacedName) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}
