// Package jobpolicy decides what a restore does with a Job. It has no side
// effects, so the restore and its preview get their answers from the same code.
package jobpolicy

import (
	"errors"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	batchv1api "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/velero-policies/velero-policies/pkg/policy"
)

// Decision is what a restore does with one Job, and which setting chose it.
type Decision struct {
	Phase  policy.JobPhase  `json:"phase"`
	Action policy.JobAction `json:"action"`
	// Reason starts with a rule's path, an annotation's key, or "default".
	Reason string `json:"reason"`
}

// Decider holds the Job settings of one restore.
type Decider struct {
	rules       []policy.JobRule
	annotations map[string]policy.JobAction
}

// NewDecider combines the rules of a policy file with a Restore's annotations.
func NewDecider(rules []policy.JobRule, annotations map[string]string) (*Decider, error) {
	actions, errs := ParseAnnotations(annotations)
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return &Decider{rules: rules, annotations: actions}, nil
}

// Decide takes a Job as it is in the backup, with its status and owners.
func (d *Decider) Decide(job *batchv1api.Job) Decision {
	phase := phaseOf(job)
	action, reason := d.choose(job, phase)
	if action == policy.RestoreFinished && phase != policy.JobCompleted && phase != policy.JobFailed {
		action, reason = policy.RestorePaused, reason+" (restore-finished, but the Job had not finished)"
	}
	return Decision{Phase: phase, Action: action, Reason: reason}
}

// DecideOrphan decides for a Pod whose Job is not part of the restore. The
// Pod stands in for a running Job of that name. A Pod cannot be paused, so
// the action is restore-as-is or skip.
func (d *Decider) DecideOrphan(pod metav1.Object, jobName string) Decision {
	job := &metav1.ObjectMeta{Namespace: pod.GetNamespace(), Name: jobName, Labels: pod.GetLabels()}
	action, reason := d.choose(job, policy.JobRunning)
	if action != policy.RestoreAsIs {
		action = policy.Skip
	}
	return Decision{Phase: policy.JobRunning, Action: action, Reason: reason}
}

func (d *Decider) choose(job metav1.Object, phase policy.JobPhase) (policy.JobAction, string) {
	for i := range d.rules {
		if rule := &d.rules[i]; matches(rule, job, phase) {
			return rule.Action, rule.Place.Path
		}
	}
	for _, key := range []string{PhaseAnnotation(phase), GeneralAnnotation} {
		if action, ok := d.annotations[key]; ok {
			return action, key
		}
	}
	if phase == policy.JobCompleted {
		return policy.Skip, "default"
	}
	return policy.RestorePaused, "default"
}

func matches(rule *policy.JobRule, job metav1.Object, phase policy.JobPhase) bool {
	for key, want := range rule.Labels {
		if value, ok := job.GetLabels()[key]; !ok || value != want {
			return false
		}
	}
	for key, pattern := range rule.Annotations {
		if value, ok := job.GetAnnotations()[key]; !ok || !pattern.Match(value) {
			return false
		}
	}
	return anyHolds(rule.Phases, func(p policy.JobPhase) bool { return p == phase }) &&
		anyHolds(rule.Names, func(g glob.Glob) bool { return g.Match(job.GetName()) }) &&
		anyHolds(rule.Namespaces, func(g glob.Glob) bool { return g.Match(job.GetNamespace()) }) &&
		anyHolds(rule.OwnerKinds, func(kind string) bool { return hasOwnerOfKind(job, kind) })
}

// anyHolds is true of a condition that was not given, too.
func anyHolds[T any](items []T, holds func(T) bool) bool {
	return len(items) == 0 || slices.ContainsFunc(items, holds)
}

func hasOwnerOfKind(job metav1.Object, kind string) bool {
	return slices.ContainsFunc(job.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return strings.EqualFold(owner.Kind, kind)
	})
}

// JobOf returns the name of the Job that controls pod, or "". Labels are no
// evidence: anyone can copy them to a Pod of their own.
func JobOf(pod metav1.Object) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind != "Job" || !strings.HasPrefix(owner.APIVersion, batchv1api.GroupName+"/") {
		return ""
	}
	return owner.Name
}
