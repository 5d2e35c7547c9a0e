// Package fieldquery puts field selector rules to a cluster: it finds their
// resources, asks the API server whether it supports their fields, and reads
// the objects that they select.
package fieldquery

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/vmware-tanzu/velero/pkg/discovery"
	"github.com/vmware-tanzu/velero/pkg/kuberesource"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kbclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/internal/fieldrule"
	"github.com/velero-policies/velero-policies/pkg/policy"
)

// probeTimeout bounds all the probes of one pass together, so that a slow API
// cannot hold a backup back for long.
const probeTimeout = 20 * time.Second

// Cluster is what checking needs of a cluster.
type Cluster struct {
	Discovery discovery.Helper
	// Reader must go to the API server, not to a cache.
	Reader kbclient.Reader
	// Namespace is where probes list. One with few objects keeps them cheap.
	Namespace string
}

// Resolution is the outcome of checking entries against a cluster. Each error
// and note begins with the place of its entry.
type Resolution struct {
	// Rules are those whose resource was found.
	Rules []*fieldrule.Rule
	// Invalid are the entries that are wrong, whatever is installed.
	Invalid []error
	// Absent are the entries for resources that the cluster does not have.
	Absent []error
	// Undiscovered are the entries for resources that discovery may have missed.
	Undiscovered []error
	// Unprobed are the fields on which the API server gave no verdict.
	Unprobed []error
}

// Resolve finds each entry's resource and checks its fields.
func (c Cluster) Resolve(ctx context.Context, entries []policy.FieldEntry) Resolution {
	first := c.pass(ctx, entries, nil)
	if !first.doubtsDiscovery {
		return first.Resolution
	}
	return c.pass(ctx, entries, c.Discovery.Refresh()).Resolution
}

// pass is one check of all entries against what discovery knows.
type pass struct {
	Cluster
	Resolution

	// doubtsDiscovery says that a fresh discovery could change the outcome, or
	// the backup. The server's own is up to five minutes old.
	doubtsDiscovery bool
	answers         map[string]error
}

func (c Cluster) pass(ctx context.Context, entries []policy.FieldEntry, refreshErr error) *pass {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()

	p := &pass{Cluster: c, answers: map[string]error{}}
	rules, problems := fieldrule.Compile(entries)
	p.Invalid = problems
	for _, rule := range rules {
		gvr, resource, err := c.Discovery.ResourceFor(rule.Resource.WithVersion(""))
		if err != nil {
			p.doubtsDiscovery = true
			p.explainMiss(rule, err, refreshErr)
			continue
		}
		if err := rule.Bind(gvr.GroupResource(), resource.Namespaced); err != nil {
			p.Invalid = append(p.Invalid, fmt.Errorf("%s: %w", rule.Place, err))
			continue
		}
		// Whoever picks CRDs expects their custom resources too, however new they are.
		p.doubtsDiscovery = p.doubtsDiscovery || rule.Resource == kuberesource.CustomResourceDefinitions
		p.Rules = append(p.Rules, rule)
		if probes := rule.Probes(); len(probes) > 0 {
			// A CRD declares its selectable fields for each version.
			for _, version := range listedVersions(c.Discovery, rule.Resource) {
				p.checkFields(ctx, rule, version, probes)
			}
		}
	}
	p.Invalid = append(p.Invalid, fieldrule.Conflicts(p.Rules)...)
	return p
}

// checkFields asks about all fields at once, and one by one only to name the
// culprit. Only the status tells of a refusal: its wording varies by resource.
func (p *pass) checkFields(ctx context.Context, rule *fieldrule.Rule, resource metav1.APIResource, probes []fieldrule.Probe) {
	err := p.ask(ctx, resource, probes)
	var status apierrors.APIStatus
	refused := errors.As(err, &status) && status.Status().Code == http.StatusBadRequest
	switch {
	case refused && len(probes) > 1:
		for one := range slices.Chunk(probes, 1) {
			p.checkFields(ctx, rule, resource, one)
		}
	case refused:
		p.Invalid = append(p.Invalid, fmt.Errorf("%s: %s (version %s) cannot be selected by the field %q: %w",
			rule.Place, rule.Resource, resource.Version, probes[0].Field, err))
	case err != nil:
		p.doubtsDiscovery = p.doubtsDiscovery || apierrors.IsNotFound(err)
		p.Unprobed = append(p.Unprobed, fmt.Errorf("%s: could not check the fields of %s: %w", rule.Place, rule.Resource, err))
	}
}

// ask makes a one-item LIST, once for each resource and set of fields.
func (p *pass) ask(ctx context.Context, resource metav1.APIResource, probes []fieldrule.Probe) error {
	question := []string{resource.Group, resource.Version, resource.Name}
	var terms []string
	for _, probe := range probes {
		question, terms = append(question, probe.Field), append(terms, probe.Selector)
	}
	key := strings.Join(question, ",")
	if _, asked := p.answers[key]; !asked {
		namespace := ""
		if resource.Namespaced {
			namespace = p.Namespace
		}
		_, p.answers[key] = listMetadata(ctx, p.Reader, resource, namespace, metav1.ListOptions{FieldSelector: strings.Join(terms, ","), Limit: 1})
	}
	return p.answers[key]
}

// listedVersions returns the resource in each version that Velero backs up:
// the preferred one, or all of them under EnableAPIGroupVersions.
func listedVersions(helper discovery.Helper, wanted schema.GroupResource) []metav1.APIResource {
	return slices.DeleteFunc(backupResources(helper), func(r metav1.APIResource) bool {
		return r.Group != wanted.Group || r.Name != wanted.Resource
	})
}

// backupResources returns all that Velero can back up, with Group and Version filled in.
func backupResources(helper discovery.Helper) []metav1.APIResource {
	var resources []metav1.APIResource
	for _, list := range helper.Resources() {
		version := schema.FromAPIVersionAndKind(list.GroupVersion, "")
		for _, resource := range list.APIResources {
			resource.Group, resource.Version = version.Group, version.Version
			resources = append(resources, resource)
		}
	}
	return resources
}
