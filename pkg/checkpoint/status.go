package checkpoint

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	criuv1 "github.com/velero-policies/velero-policies/pkg/apis/criu/v1"
)

const (
	maxNodes = 20
	// A node renews its entry while the problem lasts. Any node drops an entry that has expired.
	renewAfter  = time.Hour
	expireAfter = 3 * renewAfter
	// rewordAfter keeps a message that differs at each try from waking every node each time.
	rewordAfter = time.Minute
)

// withAcceptance returns r's status with this node's judgement: a refusal, or nil to accept.
func withAcceptance(r *resource, refusal *problem, now time.Time) criuv1.CheckpointRestoreOperatorStatus {
	status := *r.status.DeepCopy()
	if !overrules(refusal, r) {
		return status
	}
	status.ObservedGeneration, status.Nodes = r.GetGeneration(), nil
	accepted := metav1.Condition{Type: criuv1.ConditionAccepted, Status: metav1.ConditionTrue, Reason: reasonAccepted}
	switch {
	case refusal == nil:
		status.PolicyChangedAt = ptr.To(metav1.NewMicroTime(now))
	case refusal.reason == reasonConflict || refusal.reason == reasonDirectoryInUse:
		status.PolicyChangedAt = nil
		fallthrough
	default:
		accepted.Status, accepted.Reason, accepted.Message = metav1.ConditionFalse, refusal.reason, refusal.message
	}
	setCondition(&status, accepted, now)
	setReady(&status, now)
	return status
}

// overrules decides whether a judgement replaces the recorded one. Nodes can
// differ in folder, version and namespace, so within a generation a judgement
// moves one way only, towards acceptance. The exception is a conflict, which
// comes and goes with other resources and which all nodes see alike.
func overrules(refusal *problem, r *resource) bool {
	recorded := r.acceptance()
	switch {
	case recorded == nil:
		return true
	case refusal == nil:
		return !r.isAccepted()
	case refusal.reason == reasonWrongNamespace:
		return false
	}
	return refusal.reason == reasonConflict || recorded.Reason == reasonConflict || recorded.Reason == reasonWrongNamespace
}

// withNode returns r's status with one node's problem, or without an entry for it when that is nil.
func withNode(r *resource, name string, p *problem, now time.Time) criuv1.CheckpointRestoreOperatorStatus {
	status := *r.status.DeepCopy()
	status.Nodes = slices.DeleteFunc(status.Nodes, func(entry criuv1.NodeProblem) bool {
		age := now.Sub(entry.ReportedAt.Time)
		if entry.Name != name {
			return age > expireAfter
		}
		return p == nil || p.reason != entry.Reason || age > renewAfter || p.message != entry.Message && age > rewordAfter
	})
	listed := slices.ContainsFunc(status.Nodes, func(entry criuv1.NodeProblem) bool { return entry.Name == name })
	if p != nil && !listed && len(status.Nodes) < maxNodes {
		status.Nodes = append(status.Nodes, criuv1.NodeProblem{Name: name, Reason: p.reason, Message: p.message, ReportedAt: metav1.NewTime(now)})
		slices.SortFunc(status.Nodes, func(a, b criuv1.NodeProblem) int { return cmp.Compare(a.Name, b.Name) })
	}
	setReady(&status, now)
	return status
}

// setReady derives Ready from the rest of the status, so that all nodes agree on it.
func setReady(status *criuv1.CheckpointRestoreOperatorStatus, now time.Time) {
	ready := *meta.FindStatusCondition(status.Conditions, criuv1.ConditionAccepted)
	ready.Type = criuv1.ConditionReady
	if len(status.Nodes) > 0 {
		first := status.Nodes[0]
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, first.Reason, first.Name+": "+first.Message
		if len(status.Nodes) > 1 {
			ready.Message += fmt.Sprintf(" (status.nodes lists %d more)", len(status.Nodes)-1)
		}
	}
	setCondition(status, ready, now)
}

func setCondition(status *criuv1.CheckpointRestoreOperatorStatus, condition metav1.Condition, now time.Time) {
	condition.ObservedGeneration, condition.LastTransitionTime = status.ObservedGeneration, metav1.NewTime(now)
	meta.SetStatusCondition(&status.Conditions, condition)
}
