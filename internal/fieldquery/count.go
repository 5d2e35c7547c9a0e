package fieldquery

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/sirupsen/logrus"
	velerodiscovery "github.com/vmware-tanzu/velero/pkg/discovery"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	kbclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/internal/fieldrule"
	"github.com/velero-policies/velero-policies/pkg/policy"
)

// countPageSize equals the default of the server's --client-page-size.
const countPageSize = 500

// Tally says how many objects, in all namespaces, one entry matches.
type Tally struct {
	Place policy.Place
	// Resource is the full name that discovery gave.
	Resource string
	Objects  int
	// MissingNames are the entry's exact names that match nothing.
	MissingNames []string
}

// Count checks entries as the server does before a backup, and then counts what
// each one matches, reading metadata only. Problems are the entries' own, or
// checks that got no answer; with any, nothing is counted. The error says that
// the cluster could not be asked.
func Count(ctx context.Context, config *rest.Config, entries []policy.FieldEntry) (tallies []Tally, problems []error, err error) {
	cluster, err := connect(config)
	if err != nil {
		return nil, nil, err
	}
	found := cluster.Resolve(ctx, entries)
	if problems = slices.Concat(found.Invalid, found.Absent, found.Undiscovered, found.Unprobed); len(problems) > 0 {
		return nil, problems, nil
	}

	for _, rule := range found.Rules {
		tally, err := cluster.count(ctx, rule)
		if err != nil {
			return nil, nil, err
		}
		tallies = append(tallies, tally)
	}
	return tallies, nil, nil
}

func (c Cluster) count(ctx context.Context, rule *fieldrule.Rule) (Tally, error) {
	_, resource, err := c.Discovery.ResourceFor(rule.Resource.WithVersion(""))
	if err != nil {
		return Tally{}, err
	}
	source := Source{Reader: c.Reader, Resource: resource, Options: metav1.ListOptions{Limit: countPageSize}}
	matches := Matches{}
	for _, request := range fieldrule.Plan([]*fieldrule.Rule{rule}, fieldrule.Scope{Namespaced: resource.Namespaced}) {
		request.MetadataOnly = true
		objects, _, err := source.list(ctx, request)
		if err != nil {
			return Tally{}, err
		}
		for _, object := range objects {
			matches.Add(rule, keyOf(object))
		}
	}
	keys := matches[rule]
	return Tally{Place: rule.Place, Resource: rule.Resource.String(), Objects: keys.Len(), MissingNames: MissingNames(rule, keys)}, nil
}

func connect(config *rest.Config) (Cluster, error) {
	discoveryClient, discoveryErr := discovery.NewDiscoveryClientForConfig(config)
	reader, readerErr := kbclient.New(config, kbclient.Options{})
	if err := errors.Join(discoveryErr, readerErr); err != nil {
		return Cluster{}, err
	}
	// A group that discovery misses is reported only if an entry needs it.
	quiet := logrus.New()
	quiet.SetOutput(io.Discard)
	helper, err := velerodiscovery.NewHelper(discoveryClient, quiet)
	return Cluster{Discovery: helper, Reader: reader, Namespace: metav1.NamespaceDefault}, err
}
