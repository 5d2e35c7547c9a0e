package fieldquery

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/velero-policies/velero-policies/internal/fieldrule"
	"github.com/velero-policies/velero-policies/internal/nearest"
)

// explainMiss files a rule whose resource was not found. The user is told that
// the name is wrong only when discovery was in a state to know.
func (p *pass) explainMiss(rule *fieldrule.Rule, lookupErr, refreshErr error) {
	name := rule.Resource.String()
	if !meta.IsNoMatchError(lookupErr) {
		p.Invalid = append(p.Invalid, fmt.Errorf("%s: Velero cannot back up %q: %w", rule.Place, name, lookupErr))
		return
	}
	if refreshErr != nil {
		p.Undiscovered = append(p.Undiscovered, fmt.Errorf("%s: could not look for %q: %w", rule.Place, name, refreshErr))
		return
	}

	meant := p.nearestResource(rule.Resource)
	if group := p.silentGroup(rule.Resource.Group, meant != ""); group != "" {
		p.Undiscovered = append(p.Undiscovered, fmt.Errorf("%s: could not look for %q: the API group %s does not answer discovery", rule.Place, name, group))
		return
	}
	hint := ""
	if meant != "" {
		hint = fmt.Sprintf("; did you mean %q?", meant)
	}
	p.Absent = append(p.Absent, fmt.Errorf("%s: the cluster has no resource %q%s", rule.Place, name, hint))
}

// silentGroup names a registered API group whose resources are unknown, and
// which could hold the missing one. A name with no group could be in any such
// group, but a broken metrics server must not excuse a plain typing error.
func (p *pass) silentGroup(wanted string, looksMistyped bool) string {
	for _, group := range p.Discovery.APIGroups() {
		switch {
		case wanted == "" && !looksMistyped && len(group.Versions) == 0:
			return group.Name
		case wanted != "" && wanted == group.Name:
			inGroup := func(r metav1.APIResource) bool { return r.Group == wanted }
			if !slices.ContainsFunc(backupResources(p.Discovery), inGroup) {
				return group.Name
			}
		}
	}
	return ""
}

// nearestResource returns the full name of the resource that was most likely meant.
func (p *pass) nearestResource(typed schema.GroupResource) string {
	var spellings []string
	fullName := map[string]string{}
	for _, resource := range backupResources(p.Discovery) {
		full := schema.GroupResource{Group: resource.Group, Resource: resource.Name}.String()
		for _, spelling := range []string{full, resource.Name, resource.SingularName} {
			if _, taken := fullName[spelling]; !taken && spelling != "" {
				fullName[spelling] = full
				spellings = append(spellings, spelling)
			}
		}
	}
	// The right resource in a wrong group, such as "core" or "apps/v1".
	if full, found := fullName[typed.Resource]; found {
		return full
	}
	return fullName[nearest.Name(typed.String(), spellings)]
}
