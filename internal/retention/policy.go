package retention

import (
	"fmt"
	"path"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	criuv1 "github.com/velero-policies/velero-policies/pkg/apis/criu/v1"
)

// maxPolicies is the schema's limit on each list of policies.
const maxPolicies = 10000

// Policies is a valid spec, ready to apply.
type Policies struct {
	// byTarget always holds the global policy, under the zero Owner.
	byTarget        map[Owner]*policy
	incompleteAfter limit[time.Duration]
}

// policy is one entry of a spec.
type policy struct {
	name    string
	maxSize limit[int64]
	maxAge  limit[time.Duration]
	// orphanOf gives the owner whose absence deletes an archive. It is nil where orphans stay.
	orphanOf scope
	// quotas apply in order.
	quotas []quota
}

// quota limits each group of archives in a scope.
type quota struct {
	scope       scope
	count, size limit[int64]
}

// limit is a value with the field that set it. Zero is no limit.
type limit[T ~int64] struct {
	value      T
	rule, text string
}

func (l limit[T]) exceededBy(value T) bool { return l.value > 0 && value > l.value }

func (l limit[T]) String() string { return l.rule + " of " + l.text }

// of returns the most specific policy for a container.
func (p *Policies) of(container Owner) *policy {
	for _, widen := range []scope{perContainer, perPod, perNamespace} {
		if found := p.byTarget[widen(container)]; found != nil {
			return found
		}
	}
	return p.byTarget[Owner{}]
}

// Compile checks a spec. It returns either the policies or every problem.
func Compile(spec criuv1.CheckpointRestoreOperatorSpec) (*Policies, field.ErrorList) {
	c := &compiler{byTarget: map[Owner]*policy{}}
	root := field.NewPath("spec")
	if dir := spec.CheckpointDirectory; dir != "" && !path.IsAbs(dir) {
		c.invalid(root.Child("checkpointDirectory"), dir, "must be an absolute path")
	}
	incompleteAfter := c.duration(root, "deleteIncompleteAfter", spec.DeleteIncompleteAfter)
	c.global(root.Child("globalPolicy"), spec.GlobalPolicy)

	for i, p := range spec.ContainerPolicies {
		at := c.item(root.Child("containerPolicies"), i)
		c.targeted(at, Owner{c.label(at, "namespace", p.Namespace), c.podName(at, p.Pod), c.label(at, "container", p.Container)}, p.Limits, perContainer, perPod)
	}
	for i, p := range spec.PodPolicies {
		at := c.item(root.Child("podPolicies"), i)
		c.targeted(at, Owner{Namespace: c.label(at, "namespace", p.Namespace), Pod: c.podName(at, p.Pod)}, p.Limits, perPod, perPod)
	}
	for i, p := range spec.NamespacePolicies {
		at := c.item(root.Child("namespacePolicies"), i)
		c.targeted(at, Owner{Namespace: c.label(at, "namespace", p.Namespace)}, p.Limits, perNamespace, perNamespace)
	}
	if len(c.problems) > 0 {
		return nil, c.problems
	}
	return &Policies{byTarget: c.byTarget, incompleteAfter: incompleteAfter}, nil
}

// compiler gathers problems while it converts, so that the user gets all at once.
type compiler struct {
	byTarget map[Owner]*policy
	problems field.ErrorList
}

func (c *compiler) invalid(at *field.Path, value any, detail string) {
	c.problems = append(c.problems, field.Invalid(at, value, detail))
}

func (c *compiler) item(list *field.Path, i int) *field.Path {
	if i == maxPolicies {
		c.problems = append(c.problems, field.TooMany(list, -1, maxPolicies))
	}
	return list.Index(i)
}

func (c *compiler) global(at *field.Path, g criuv1.GlobalPolicy) {
	p := c.policy(at, g.ArchiveLimits, perPod)
	p.quotas = []quota{
		{perContainer, c.count(at, "maxCheckpointsPerContainer", g.MaxCheckpointsPerContainer), c.size(at, "maxTotalSizePerContainer", g.MaxTotalSizePerContainer)},
		{perPod, c.count(at, "maxCheckpointsPerPod", g.MaxCheckpointsPerPod), c.size(at, "maxTotalSizePerPod", g.MaxTotalSizePerPod)},
		{perNamespace, c.count(at, "maxCheckpointsPerNamespace", g.MaxCheckpointsPerNamespace), c.size(at, "maxTotalSizePerNamespace", g.MaxTotalSizePerNamespace)},
		{scope: perNode, size: c.size(at, "maxTotalSizePerNode", g.MaxTotalSizePerNode)},
	}
	c.byTarget[Owner{}] = p
}

func (c *compiler) targeted(at *field.Path, target Owner, limits criuv1.Limits, group, orphanOf scope) {
	p := c.policy(at, limits.ArchiveLimits, orphanOf)
	p.quotas = []quota{{group, c.count(at, "maxCheckpoints", limits.MaxCheckpoints), c.size(at, "maxTotalSize", limits.MaxTotalSize)}}
	if earlier := c.byTarget[target]; earlier != nil {
		duplicate := field.Duplicate(at, target.String())
		duplicate.Detail = fmt.Sprintf("%s has the same target: merge the two", earlier.name)
		c.problems = append(c.problems, duplicate)
		return
	}
	c.byTarget[target] = p
}

func (c *compiler) policy(at *field.Path, limits criuv1.ArchiveLimits, orphanOf scope) *policy {
	p := &policy{
		name:    at.String()[len("spec."):],
		maxSize: c.size(at, "maxCheckpointSize", limits.MaxCheckpointSize),
		maxAge:  c.duration(at, "maxAge", limits.MaxAge),
	}
	if limits.RetainOrphan != nil && !*limits.RetainOrphan {
		p.orphanOf = orphanOf
	}
	return p
}

func (c *compiler) label(at *field.Path, key, name string) string {
	return c.name(at.Child(key), name, validation.IsDNS1123Label)
}

func (c *compiler) podName(at *field.Path, name string) string {
	return c.name(at.Child("pod"), name, validation.IsDNS1123Subdomain)
}

// name refuses what can match nothing, since the archives that it was meant to
// protect would fall to a wider policy. In place of a bad name it returns the
// path, which is taken for no other target.
func (c *compiler) name(at *field.Path, name string, check func(string) []string) string {
	switch {
	case name == "":
		c.problems = append(c.problems, field.Required(at, "a policy must name its target"))
	case len(check(name)) > 0:
		c.invalid(at, name, "must be an exact Kubernetes name, in lower case and with no pattern")
	default:
		return name
	}
	return at.String()
}
