package jobplan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"github.com/vmware-tanzu/velero/pkg/kuberesource"
	"github.com/vmware-tanzu/velero/pkg/util/collections"
	"github.com/vmware-tanzu/velero/pkg/util/wildcard"
	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/velero-policies/velero-policies/internal/nameglob"
)

// filter says which Jobs and Pods a restore selects. Velero keeps its own
// version of this unexported, and an integration test holds the two together.
type filter struct {
	resources *collections.IncludesExcludes
	global    objectFilter
	policies  []namespacePolicy
}

// objectFilter selects among the objects of one resource.
type objectFilter struct {
	all   *metav1.LabelSelector
	anyOf []*metav1.LabelSelector
	names *collections.IncludesExcludes
}

// namespacePolicy is an entry of stock Velero's namespacedFilterPolicies.
type namespacePolicy struct {
	Namespaces      []string `yaml:"namespaces"`
	ResourceFilters []struct {
		Kinds            []string        `yaml:"kinds"`
		LabelSelector    labelSelector   `yaml:"labelSelector"`
		OrLabelSelectors []labelSelector `yaml:"orLabelSelectors"`
		Names            []string        `yaml:"names"`
		ExcludedNames    []string        `yaml:"excludedNames"`
	} `yaml:"resourceFilters"`
}

type labelSelector struct {
	MatchLabels      map[string]string                 `yaml:"matchLabels"`
	MatchExpressions []metav1.LabelSelectorRequirement `yaml:"matchExpressions"`
}

// present returns nil for a selector that says nothing.
func (s labelSelector) present() *metav1.LabelSelector {
	if len(s.MatchLabels)+len(s.MatchExpressions) == 0 {
		return nil
	}
	return &metav1.LabelSelector{MatchLabels: s.MatchLabels, MatchExpressions: s.MatchExpressions}
}

func newFilter(spec *velerov1api.RestoreSpec, policyText []byte) (*filter, error) {
	if spec.LabelSelector != nil && spec.OrLabelSelectors != nil {
		return nil, errors.New("give --selector or --or-selector, not both")
	}
	if err := errors.Join(collections.ValidateIncludesExcludes(spec.IncludedResources, spec.ExcludedResources)...); err != nil {
		return nil, fmt.Errorf("--include-resources and --exclude-resources: %w", err)
	}
	if err := errors.Join(collections.ValidateIncludesExcludes(spec.IncludedNamespaces, spec.ExcludedNamespaces)...); err != nil {
		return nil, fmt.Errorf("--include-namespaces and --exclude-namespaces: %w", err)
	}
	var file struct {
		Policies []namespacePolicy `yaml:"namespacedFilterPolicies"`
	}
	if err := yaml.Unmarshal(policyText, &file); err != nil {
		return nil, fmt.Errorf("reading namespacedFilterPolicies: %w", err)
	}
	return &filter{
		resources: collections.NewIncludesExcludes().Includes(resolve(spec.IncludedResources)...).Excludes(resolve(spec.ExcludedResources)...),
		global:    objectFilter{all: spec.LabelSelector, anyOf: spec.OrLabelSelectors},
		policies:  file.Policies,
	}, nil
}

// resolve stands in for discovery, for the two resources that matter here.
func resolve(names []string) []string {
	resolved := slices.Clone(names)
	for i, name := range names {
		switch strings.ToLower(name) {
		case "job", "jobs", "job.batch", "jobs.batch":
			resolved[i] = kuberesource.Jobs.String()
		case "po", "pod", "pods":
			resolved[i] = kuberesource.Pods.String()
		}
	}
	return resolved
}

func (f *filter) selects(resource string, obj metav1.Object) bool {
	if !f.resources.ShouldInclude(resource) {
		return false
	}
	// A namespace's policy takes the place of the restore's label selectors.
	policy := f.policyFor(obj.GetNamespace())
	if policy == nil {
		return f.global.selects(obj)
	}
	own := policy.filterFor(resource)
	return own != nil && own.selects(obj)
}

// policyFor prefers a policy that names the namespace to the first whose pattern matches.
func (f *filter) policyFor(namespace string) *namespacePolicy {
	exact := func(name string) bool { return name == namespace }
	matching := func(pattern string) bool {
		compiled, err := nameglob.Compile(pattern)
		return err == nil && compiled.Match(namespace)
	}
	for _, test := range []func(string) bool{exact, matching} {
		for i := range f.policies {
			if slices.ContainsFunc(f.policies[i].Namespaces, test) {
				return &f.policies[i]
			}
		}
	}
	return nil
}

// filterFor prefers the entry that lists resource to one for all kinds. With neither, it returns nil.
func (p *namespacePolicy) filterFor(resource string) *objectFilter {
	var catchAll *objectFilter
	for _, entry := range p.ResourceFilters {
		own := &objectFilter{
			all:   entry.LabelSelector.present(),
			names: collections.NewIncludesExcludes().Includes(entry.Names...).Excludes(entry.ExcludedNames...),
		}
		for _, selector := range entry.OrLabelSelectors {
			if present := selector.present(); present != nil {
				own.anyOf = append(own.anyOf, present)
			}
		}
		if slices.Contains(resolve(entry.Kinds), resource) {
			return own
		}
		if len(entry.Kinds) == 0 || slices.Equal(entry.Kinds, []string{"*"}) {
			catchAll = own
		}
	}
	return catchAll
}

func (f *objectFilter) selects(obj metav1.Object) bool {
	matches := func(selector *metav1.LabelSelector) bool {
		// The flag's parser and the policy's reader have refused a bad selector.
		compiled, err := metav1.LabelSelectorAsSelector(selector)
		return err == nil && compiled.Matches(labels.Set(obj.GetLabels()))
	}
	return (f.all == nil || matches(f.all)) &&
		(len(f.anyOf) == 0 || slices.ContainsFunc(f.anyOf, matches)) &&
		(f.names == nil || f.names.ShouldInclude(obj.GetName()))
}

// includedNamespaces expands patterns against the backup's namespaces, as a restore does.
func includedNamespaces(spec *velerov1api.RestoreSpec, inBackup []string) (*collections.IncludesExcludes, error) {
	includes, excludes := spec.IncludedNamespaces, spec.ExcludedNamespaces
	if wildcard.ShouldExpandWildcards(includes, excludes, false) {
		var err error
		if includes, excludes, err = wildcard.ExpandWildcards(inBackup, includes, excludes); err != nil {
			return nil, fmt.Errorf("--include-namespaces and --exclude-namespaces: %w", err)
		}
	}
	return collections.NewIncludesExcludes().Includes(includes...).Excludes(excludes...), nil
}
