// Package retention decides which checkpoint archives go, and why. It touches
// no file, no clock and no cluster.
package retention

import "time"

// Owner names a container. With its last fields empty it names a Pod, a
// namespace, or, as the zero value, the whole node.
type Owner struct {
	Namespace, Pod, Container string
}

func (o Owner) String() string {
	switch {
	case o.Container != "":
		return "container " + o.Namespace + "/" + o.Pod + "/" + o.Container
	case o.Pod != "":
		return "Pod " + o.Namespace + "/" + o.Pod
	case o.Namespace != "":
		return "namespace " + o.Namespace
	}
	return "the node"
}

// A scope widens a container to the group that a limit counts over.
type scope func(Owner) Owner

func perContainer(o Owner) Owner { return o }
func perPod(o Owner) Owner       { return Owner{Namespace: o.Namespace, Pod: o.Pod} }
func perNamespace(o Owner) Owner { return Owner{Namespace: o.Namespace} }
func perNode(Owner) Owner        { return Owner{} }

// Archive is all that the rules know of one file.
type Archive struct {
	// Name is unique among the archives of one plan.
	Name string
	// Owner is known only for a complete archive.
	Owner Owner
	Size  int64
	// Taken orders the archives. Modified only tells how long one has been unchanged.
	Taken, Modified  time.Time
	Complete, Pinned bool
}

// clockSlack is how far ahead a time may be before it is taken for wrong. It
// covers a name that has no zone and was written in another.
const clockSlack = 24 * time.Hour

// FromTheFuture reports whether the archive's date cannot be right.
func (a Archive) FromTheFuture(now time.Time) bool { return a.Taken.After(now.Add(clockSlack)) }

// ArrivedAfter reports whether the archive was written after a moment.
func (a Archive) ArrivedAfter(moment, now time.Time) bool {
	return a.Modified.After(moment) && !a.Modified.After(now.Add(clockSlack))
}
