package checkpoint

import "k8s.io/apimachinery/pkg/util/sets"

// once lets a finding be reported when it appears, rather than in every round
// that finds it. It forgets a finding after a round without it.
type once struct {
	last, current sets.Set[string]
}

func (o *once) isNew(finding string) bool {
	if o.current == nil {
		o.current = sets.New[string]()
	}
	known := o.last.Has(finding) || o.current.Has(finding)
	o.current.Insert(finding)
	return !known
}

func (o *once) endRound() { o.last, o.current = o.current, nil }
