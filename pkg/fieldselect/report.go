package fieldselect

import (
	"fmt"
	"slices"
	"strings"

	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"github.com/vmware-tanzu/velero/pkg/util/boolptr"
	"github.com/vmware-tanzu/velero/pkg/util/collections"

	"github.com/velero-policies/velero-policies/internal/fieldquery"
	"github.com/velero-policies/velero-policies/internal/fieldrule"
)

// Report warns of each entry, and each exact name, that brought nothing into
// the backup, and says why.
func (s *Selection) Report() {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rule := range s.rules {
		if shortfall := s.shortfall(rule); shortfall != "" {
			s.log.Warnf("%s %s", rule.Place, shortfall)
		}
	}
}

func (s *Selection) shortfall(rule *fieldrule.Rule) string {
	state, matched := s.resources[rule.Resource], s.matches[rule]
	saved := matched.Intersection(state.saved)
	namespaces := rule.Namespaces()

	switch {
	case state.failed:
		// The backup has an error for it, and what matches is not known.
		return ""
	case !state.listed:
		return s.whyNotListed(rule)
	case len(namespaces) > 0 && !slices.ContainsFunc(namespaces, s.filters.Namespaces.ShouldInclude):
		return fmt.Sprintf("has no effect, because the backup leaves out the namespace %s: add it to --include-namespaces, or take it out of --exclude-namespaces",
			fieldrule.Quote(namespaces))
	case matched.Len() == 0:
		return fmt.Sprintf("matches nothing: within the backup's other filters there are no %s. Values are compared exactly, letter case included", rule)
	case saved.Len() == 0:
		return fmt.Sprintf("has no effect: each of the %s that it matches (%d) is left out by a filter policy or the label %s, or is being deleted",
			rule.Resource, matched.Len(), velerov1api.ExcludeFromBackupLabel)
	}
	if missing := fieldquery.MissingNames(rule, saved); len(missing) > 0 {
		return fmt.Sprintf("matches nothing for some of its names: it brought no %s named %s into the backup", rule.Resource, fieldrule.Quote(missing))
	}
	return ""
}

// whyNotListed names the filter that kept Velero from listing the rule's
// resource, in the style of flags that the backup uses: the two cannot be mixed.
func (s *Selection) whyNotListed(rule *fieldrule.Rule) string {
	_, resource, err := s.discovery.ResourceFor(rule.Resource.WithVersion(""))
	if err != nil {
		return fmt.Sprintf("has no effect, because the cluster no longer has %s", rule.Resource)
	}
	name := rule.Resource.String()
	scope := "cluster"
	if resource.Namespaced {
		scope = "namespace"
	}

	var remedy string
	switch {
	case s.filters.Resources.ShouldInclude(name) && len(s.filters.NamespacesToList) == 0:
		remedy = "--include-namespaces matches no namespace"
	case s.filters.Resources.ShouldInclude(name):
		remedy = "add them to the resourceFilters of the policy's namespacedFilterPolicies"
	case collections.UseOldResourceFilters(*s.spec):
		remedy = s.oldStyleRemedy(name, resource.Namespaced)
	case s.filters.Resources.ShouldExclude(name):
		remedy = fmt.Sprintf("take them out of --exclude-%s-scoped-resources, or of the policy's includeExcludePolicy", scope)
	default:
		remedy = fmt.Sprintf("add --include-%s-scoped-resources %s", scope, name)
	}
	return fmt.Sprintf("has no effect, because the backup leaves out %s: %s", name, remedy)
}

func (s *Selection) oldStyleRemedy(name string, namespaced bool) string {
	excluded := collections.GetResourceIncludesExcludes(s.discovery, nil, s.spec.ExcludedResources)
	included := collections.GetResourceIncludesExcludes(s.discovery, s.spec.IncludedResources, nil)
	var steps []string
	if !excluded.ShouldInclude(name) {
		steps = append(steps, "take them out of --exclude-resources")
	}
	if !included.ShouldInclude(name) {
		steps = append(steps, "add --include-resources "+name)
	}
	if !namespaced && !boolptr.IsSetToTrue(s.spec.IncludeClusterResources) {
		steps = append(steps, "add --include-cluster-resources=true")
	}
	return strings.Join(steps, ", and ")
}
