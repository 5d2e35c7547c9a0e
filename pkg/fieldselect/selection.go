// Package fieldselect narrows a backup to the objects that its field selectors
// pick. Velero's backup code calls it in this order: Prepare, Begin, Saving for
// each object, MissingCRDs, Report.
package fieldselect

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/sirupsen/logrus"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"github.com/vmware-tanzu/velero/pkg/client"
	"github.com/vmware-tanzu/velero/pkg/discovery"
	"github.com/vmware-tanzu/velero/pkg/kuberesource"
	"github.com/vmware-tanzu/velero/pkg/util/collections"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	kbclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/internal/fieldquery"
	"github.com/velero-policies/velero-policies/internal/fieldrule"
	"github.com/velero-policies/velero-policies/pkg/policy"
)

// Selection is one backup's field selectors, and what they have picked so far.
// A nil Selection stands for a backup that has none, and changes nothing.
type Selection struct {
	spec      *velerov1api.BackupSpec
	discovery discovery.Helper
	reader    kbclient.Reader
	rules     []*fieldrule.Rule
	// notes and warnings wait for the backup's own log, which opens after validation.
	notes, warnings []string

	log     logrus.FieldLogger
	filters Filters

	// mu guards the rest: Velero saves objects from several goroutines.
	mu        sync.Mutex
	resources map[schema.GroupResource]*resourceState
	matches   fieldquery.Matches
	// savedResources and savedCRDs cover the whole backup, with or without a rule.
	savedResources sets.Set[schema.GroupResource]
	savedCRDs      sets.Set[string]
}

// resourceState follows one resource that has rules through the backup.
type resourceState struct {
	rules          []*fieldrule.Rule
	listed, failed bool
	picked, saved  sets.Set[types.NamespacedName]
}

// Filters are the backup's other filters, as Velero has resolved them.
type Filters struct {
	Resources  collections.IncludesExcludesInterface
	Namespaces *collections.NamespaceIncludesExcludes
	// NamespacesToList are listed one after another. "" stands for all at once.
	NamespacesToList []string
}

// Prepare checks the selectors of a backup's policy and of its annotation
// against the cluster, and adds each problem to the backup's validation errors.
// The reader must go to the API server, not to a cache.
func Prepare(ctx context.Context, backup *velerov1api.Backup, sections policy.Sections, helper discovery.Helper, reader kbclient.Reader) *Selection {
	if _, annotated := backup.Annotations[fieldrule.Annotation]; !annotated && !sections.Present() {
		return nil
	}
	flags, err := fieldrule.DecodeAnnotation(backup.Annotations)
	fromFlags, problems := fieldrule.ParseFlags(flags)
	if err != nil {
		problems = append(problems, err)
	}
	cluster := fieldquery.Cluster{Discovery: helper, Reader: reader, Namespace: backup.Namespace}
	found := cluster.Resolve(ctx, slices.Concat(sections.FieldEntries, fromFlags))

	problems = append(problems, found.Invalid...)
	ignored := found.Undiscovered
	if backup.Labels[velerov1api.ScheduleNameLabel] == "" {
		problems = append(problems, found.Absent...)
	} else {
		// Removing an operator must not stop the nightly backup.
		ignored = append(ignored, found.Absent...)
	}
	for _, problem := range problems {
		backup.Status.ValidationErrors = append(backup.Status.ValidationErrors, problem.Error())
	}

	s := &Selection{
		spec: &backup.Spec, discovery: helper, reader: reader, rules: found.Rules,
		warnings:       slices.Clone(sections.Warnings),
		resources:      map[schema.GroupResource]*resourceState{},
		matches:        fieldquery.Matches{},
		savedResources: sets.New[schema.GroupResource](),
		savedCRDs:      sets.New[string](),
	}
	if len(sections.JobRules) > 0 {
		s.notes = append(s.notes, "Ignoring the policy's jobRestorePolicies, which are for restores")
	}
	for _, err := range ignored {
		s.warnings = append(s.warnings, "Ignoring "+err.Error())
	}
	for _, err := range found.Unprobed {
		s.notes = append(s.notes, err.Error())
	}
	for _, rule := range found.Rules {
		if s.resources[rule.Resource] == nil {
			s.resources[rule.Resource] = &resourceState{picked: sets.New[types.NamespacedName](), saved: sets.New[types.NamespacedName]()}
		}
		state := s.resources[rule.Resource]
		state.rules = append(state.rules, rule)
	}
	return s
}

// Begin returns the factory that the item collector is to list through. Its
// clients send the selectors; those for other resources are the factory's own.
func (s *Selection) Begin(log logrus.FieldLogger, factory client.DynamicFactory, filters Filters) client.DynamicFactory {
	if s == nil {
		return factory
	}
	s.log, s.filters = log, filters
	for _, note := range s.notes {
		log.Info(note)
	}
	for _, warning := range s.warnings {
		log.Warn(warning)
	}
	for _, rule := range s.rules {
		log.Infof("%s selects %s", rule.Place, rule)
	}
	return &selectingFactory{DynamicFactory: factory, selection: s}
}

// Saving notes that an object is going into the backup. It logs those that no
// selector picked, which Velero adds because another object needs them.
func (s *Selection) Saving(log logrus.FieldLogger, resource schema.GroupResource, namespace, name string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.savedResources.Insert(resource)
	if resource == kuberesource.CustomResourceDefinitions {
		s.savedCRDs.Insert(name)
	}
	if state := s.resources[resource]; state != nil {
		key := types.NamespacedName{Namespace: namespace, Name: name}
		state.saved.Insert(key)
		if !state.picked.Has(key) {
			log.Info("Adding an item that no field selector picked, because another item in the backup needs it")
		}
	}
}

// MissingCRDs returns the saved resources whose CRD, if they have one, must
// still be added. Velero adds CRDs by itself only while they are not included,
// and otherwise trusts that it has listed them all.
func (s *Selection) MissingCRDs() []schema.GroupResource {
	if s == nil || len(s.rules) == 0 || !s.filters.Resources.ShouldInclude(kuberesource.CustomResourceDefinitions.String()) {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var missing []schema.GroupResource
	for resource := range s.savedResources {
		// The group of a custom resource always has a dot.
		if strings.Contains(resource.Group, ".") && resource != kuberesource.CustomResourceDefinitions && !s.savedCRDs.Has(resource.String()) {
			missing = append(missing, resource)
		}
	}
	return missing
}
