package retention

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Verdict is what becomes of one archive, and why.
type Verdict struct {
	Archive
	// Policy is the one that the archive falls under, such as "podPolicies[2]".
	// It is empty for an archive that does not count.
	Policy string
	// Rule is the field that deletes the archive, such as "maxAge". It is empty for one that stays.
	Rule   string
	Reason string
}

// Plan holds one verdict for each archive.
type Plan struct {
	// Delete is in the order to delete in. Stop anywhere and decide again, and the rest is the same.
	Delete []Verdict
	// Keep is oldest first.
	Keep []Verdict
	// Overruns describe the groups that stay over a limit.
	Overruns []string
	// Unsure lists the Pods and namespaces whose absence would delete more.
	Unsure []Owner
}

// Decide applies the policies. Gone holds the Pods and namespaces that are
// confirmed to be absent; all others are taken to exist.
func Decide(archives []Archive, policies *Policies, gone sets.Set[Owner], now time.Time) Plan {
	d := &decider{gone: gone, now: now, unsure: sets.New[Owner]()}
	all := make([]candidate, len(archives))
	oldestFirst := make([]*candidate, len(archives))
	for i, archive := range archives {
		all[i].Archive = archive
		oldestFirst[i] = &all[i]
	}
	slices.SortFunc(oldestFirst, func(a, b *candidate) int {
		return cmp.Or(a.Taken.Compare(b.Taken), cmp.Compare(a.Name, b.Name))
	})

	var counted []*candidate
	for _, c := range oldestFirst {
		switch {
		case c.FromTheFuture(now):
			c.Reason = "dated more than a day ahead, so it does not count"
		case !c.Complete:
			d.judgeIncomplete(c, policies.incompleteAfter)
		default:
			c.policy = policies.of(c.Owner)
			c.Policy, c.Reason = c.policy.name, "within the limits"
			counted = append(counted, c)
		}
	}
	for _, members := range groupBy(counted, func(c *candidate) *policy { return c.policy }) {
		d.apply(members[0].policy, members)
	}

	for _, c := range oldestFirst {
		if c.Pinned {
			c.Reason = "pinned by its .keep file"
		}
		if c.Rule == "" {
			d.plan.Keep = append(d.plan.Keep, c.Verdict)
		}
	}
	return d.plan
}

type candidate struct {
	Verdict
	policy *policy
}

type decider struct {
	gone, unsure sets.Set[Owner]
	now          time.Time
	plan         Plan
}

// doom is the only way into Plan.Delete. It reports whether the archive goes.
func (d *decider) doom(c *candidate, rule, reason string) bool {
	if c.Pinned {
		return false
	}
	c.Rule, c.Reason = rule, reason
	d.plan.Delete = append(d.plan.Delete, c.Verdict)
	return true
}

func (d *decider) isGone(owner Owner) bool {
	if !d.gone.Has(owner) && !d.unsure.Has(owner) {
		d.unsure.Insert(owner)
		d.plan.Unsure = append(d.plan.Unsure, owner)
	}
	return d.gone.Has(owner)
}

func (d *decider) judgeIncomplete(c *candidate, after limit[time.Duration]) {
	c.Reason = "incomplete, so it does not count"
	if after.exceededBy(d.now.Sub(c.Modified)) {
		d.doom(c, after.rule, fmt.Sprintf("incomplete, and unchanged for longer than %s", after))
	}
}

// apply runs one policy's stages, each on what the last has left. Members are oldest first.
func (d *decider) apply(p *policy, members []*candidate) {
	for _, c := range members {
		if p.maxSize.exceededBy(c.Size) {
			d.doom(c, p.maxSize.rule, fmt.Sprintf("larger than %s", p.maxSize))
		} else if p.orphanOf != nil && !c.Pinned && d.isGone(p.orphanOf(c.Owner)) {
			d.doom(c, "retainOrphan", fmt.Sprintf("%s is gone, and retainOrphan is false", p.orphanOf(c.Owner)))
		}
	}
	if p.maxAge.value > 0 {
		for _, container := range survivorsBy(members, perContainer) {
			d.expire(p.maxAge, container)
		}
	}
	for _, q := range p.quotas {
		if q.count.value > 0 || q.size.value > 0 {
			for _, group := range survivorsBy(members, q.scope) {
				d.trim(q, group)
			}
		}
	}
	// A later quota can end an earlier one's overrun, so look only now.
	for _, q := range p.quotas {
		for _, group := range survivorsBy(members, q.scope) {
			if over, exceeded := q.exceededBy(totals(group)); exceeded {
				d.plan.Overruns = append(d.plan.Overruns, fmt.Sprintf("%s stays over %s.%s", q.scope(group[0].Owner), p.name, over))
			}
		}
	}
}

func (d *decider) expire(maxAge limit[time.Duration], container []*candidate) {
	for i, c := range container {
		if c.Pinned || !maxAge.exceededBy(d.now.Sub(c.Taken)) {
			continue
		}
		switch pod := perPod(c.Owner); {
		case i < len(container)-1:
			d.doom(c, maxAge.rule, fmt.Sprintf("older than %s", maxAge))
		case d.isGone(pod):
			d.doom(c, maxAge.rule, fmt.Sprintf("older than %s, and %s is gone", maxAge, pod))
		default:
			c.Reason = fmt.Sprintf("older than %s, but the newest of a container whose Pod may exist", maxAge)
		}
	}
}

func (d *decider) trim(q quota, group []*candidate) {
	count, size := totals(group)
	for i, c := range group {
		over, exceeded := q.exceededBy(count, size)
		switch {
		case !exceeded:
			return
		case i == len(group)-1:
			c.Reason = fmt.Sprintf("the newest of %s, though over %s", q.scope(c.Owner), over)
		case d.doom(c, over.rule, fmt.Sprintf("%s is over %s", q.scope(c.Owner), over)):
			count, size = count-1, size-c.Size
		}
	}
}

func (q quota) exceededBy(count, size int64) (limit[int64], bool) {
	if q.count.exceededBy(count) {
		return q.count, true
	}
	return q.size, q.size.exceededBy(size)
}

func totals(group []*candidate) (count, size int64) {
	for _, c := range group {
		size += c.Size
	}
	return int64(len(group)), size
}

func survivorsBy(members []*candidate, widen scope) [][]*candidate {
	survivors := slices.DeleteFunc(slices.Clone(members), func(c *candidate) bool { return c.Rule != "" })
	return groupBy(survivors, func(c *candidate) Owner { return widen(c.Owner) })
}

// groupBy keeps the order of the members, and orders the groups by their first.
func groupBy[K comparable](members []*candidate, key func(*candidate) K) [][]*candidate {
	var groups [][]*candidate
	index := map[K]int{}
	for _, c := range members {
		i, known := index[key(c)]
		if !known {
			i = len(groups)
			index[key(c)] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], c)
	}
	return groups
}
