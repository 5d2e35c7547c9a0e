package retention

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	criuv1 "github.com/velero-policies/velero-policies/pkg/apis/criu/v1"
)

var now = time.Date(2025, 6, 1, 0, 0, 0, 0, time.UTC)

// world is a random node. Its few names, times and sizes make overlaps and ties common.
type world struct {
	*rand.Rand
	archives []Archive
	spec     criuv1.CheckpointRestoreOperatorSpec
	gone     sets.Set[Owner]
}

func pick[T any](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *world) owner() Owner {
	return Owner{pick(w, "prod", "prod-eu", "dev"), pick(w, "web", "db"), pick(w, "app", "eu-app")}
}

func (w *world) count() int64      { return pick[int64](w, 0, 0, 1, 2, 3, 6) }
func (w *world) size() criuv1.Size { return pick[criuv1.Size](w, "", "", "0", "3Mi", "7Mi", "20Mi") }

func (w *world) archiveLimits() criuv1.ArchiveLimits {
	return criuv1.ArchiveLimits{
		MaxCheckpointSize: w.size(),
		MaxAge:            pick[criuv1.Duration](w, "", "", "10h", "30h"),
		RetainOrphan:      pick(w, nil, ptr.To(true), ptr.To(false)),
	}
}

func (w *world) limits() criuv1.Limits {
	return criuv1.Limits{MaxCheckpoints: w.count(), MaxTotalSize: w.size(), ArchiveLimits: w.archiveLimits()}
}

func (w *world) globalPolicy() criuv1.GlobalPolicy {
	return criuv1.GlobalPolicy{
		MaxCheckpointsPerContainer: w.count(), MaxCheckpointsPerPod: w.count(), MaxCheckpointsPerNamespace: w.count(),
		MaxTotalSizePerContainer: w.size(), MaxTotalSizePerPod: w.size(), MaxTotalSizePerNamespace: w.size(), MaxTotalSizePerNode: w.size(),
		ArchiveLimits: w.archiveLimits(),
	}
}

func newWorld(seed uint64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), gone: sets.New[Owner]()}
	for i := range w.IntN(60) {
		taken := now.Add(-time.Duration(w.IntN(48)) * time.Hour)
		archive := Archive{Name: fmt.Sprint(i), Size: int64(1+w.IntN(5)) << 20, Taken: taken, Modified: taken, Pinned: w.IntN(8) == 0}
		if w.IntN(8) > 0 {
			archive.Owner, archive.Complete = w.owner(), true
		}
		if w.IntN(20) == 0 {
			archive.Taken = now.Add(25 * time.Hour)
		}
		w.archives = append(w.archives, archive)
	}
	for range w.IntN(3) {
		w.gone.Insert(pick[scope](w, perPod, perPod, perNamespace)(w.owner()))
	}
	w.spec.DeleteIncompleteAfter = pick[criuv1.Duration](w, "", "", "20h")
	w.spec.GlobalPolicy = w.globalPolicy()
	targets := sets.New[Owner]()
	for range w.IntN(5) {
		target := pick[scope](w, perContainer, perPod, perNamespace)(w.owner())
		switch {
		case targets.Has(target):
		case target.Container != "":
			w.spec.ContainerPolicies = append(w.spec.ContainerPolicies,
				criuv1.ContainerPolicy{Namespace: target.Namespace, Pod: target.Pod, Container: target.Container, Limits: w.limits()})
		case target.Pod != "":
			w.spec.PodPolicies = append(w.spec.PodPolicies, criuv1.PodPolicy{Namespace: target.Namespace, Pod: target.Pod, Limits: w.limits()})
		default:
			w.spec.NamespacePolicies = append(w.spec.NamespacePolicies, criuv1.NamespacePolicy{Namespace: target.Namespace, Limits: w.limits()})
		}
		targets.Insert(target)
	}
	return w
}

// policyOf finds an archive's policy the slow way, as a check on the rules' own way.
func (w *world) policyOf(a Archive) string {
	if !a.Complete || a.Taken.After(now) {
		return ""
	}
	for i, p := range w.spec.ContainerPolicies {
		if a.Owner == (Owner{p.Namespace, p.Pod, p.Container}) {
			return fmt.Sprintf("containerPolicies[%d]", i)
		}
	}
	for i, p := range w.spec.PodPolicies {
		if a.Owner.Namespace == p.Namespace && a.Owner.Pod == p.Pod {
			return fmt.Sprintf("podPolicies[%d]", i)
		}
	}
	for i, p := range w.spec.NamespacePolicies {
		if a.Owner.Namespace == p.Namespace {
			return fmt.Sprintf("namespacePolicies[%d]", i)
		}
	}
	return "globalPolicy"
}

func (w *world) decide(t *testing.T, archives []Archive) Plan {
	policies, problems := Compile(w.spec)
	require.Empty(t, problems)
	return Decide(archives, policies, w.gone, now)
}

func (w *world) without(verdicts []Verdict) []Archive {
	taken := sets.New(names(verdicts)...)
	return slices.DeleteFunc(slices.Clone(w.archives), func(a Archive) bool { return taken.Has(a.Name) })
}

func names(verdicts []Verdict) []string {
	names := []string{}
	for _, verdict := range verdicts {
		names = append(names, verdict.Name)
	}
	return names
}

func under(policy string, verdicts []Verdict) []string {
	return names(slices.DeleteFunc(slices.Clone(verdicts), func(v Verdict) bool { return v.Policy != policy }))
}

// forAllWorlds also makes sure that the worlds set off every rule, so that no property holds by default.
func forAllWorlds(t *testing.T, holds func(t *testing.T, w *world, plan Plan)) {
	rules := sets.New[string]()
	for seed := range uint64(500) {
		w := newWorld(seed)
		plan := w.decide(t, w.archives)
		for _, verdict := range plan.Delete {
			rules.Insert(verdict.Rule)
		}
		func() {
			defer func() {
				if t.Failed() {
					t.Logf("seed %d", seed)
				}
			}()
			holds(t, w, plan)
		}()
	}
	require.Len(t, rules, 13, "%v", sets.List(rules))
}

func TestEachArchiveGetsOneVerdictWithAReason(t *testing.T) {
	forAllWorlds(t, func(t *testing.T, w *world, plan Plan) {
		verdicts := slices.Concat(plan.Keep, plan.Delete)
		require.Len(t, verdicts, len(w.archives))
		require.Empty(t, w.without(verdicts))
		for _, verdict := range verdicts {
			require.NotEmpty(t, verdict.Reason)
			require.Equal(t, w.policyOf(verdict.Archive), verdict.Policy)
		}
	})
}

func TestASecondPassDeletesNothing(t *testing.T) {
	forAllWorlds(t, func(t *testing.T, w *world, plan Plan) {
		require.Empty(t, w.decide(t, w.without(plan.Delete)).Delete)
	})
}

func TestAPassThatStopsAnywhereIsFinishedByTheNext(t *testing.T) {
	forAllWorlds(t, func(t *testing.T, w *world, plan Plan) {
		for done := range plan.Delete {
			require.Equal(t, names(plan.Keep), names(w.decide(t, w.without(plan.Delete[:done])).Keep), "stopped after %d", done)
		}
	})
}

func TestOrderOfDiscoveryDoesNotMatter(t *testing.T) {
	forAllWorlds(t, func(t *testing.T, w *world, plan Plan) {
		w.Shuffle(len(w.archives), func(i, j int) { w.archives[i], w.archives[j] = w.archives[j], w.archives[i] })
		require.Equal(t, plan, w.decide(t, w.archives))
	})
}

func TestNoPinnedIncompleteOrPostdatedArchiveGoes(t *testing.T) {
	forAllWorlds(t, func(t *testing.T, w *world, plan Plan) {
		for _, verdict := range plan.Delete {
			require.False(t, verdict.Pinned)
			require.False(t, verdict.Taken.After(now))
			if !verdict.Complete {
				require.NotEmpty(t, w.spec.DeleteIncompleteAfter)
				require.Greater(t, now.Sub(verdict.Modified), 20*time.Hour)
			}
		}
	})
}

func TestAPolicyNeverTouchesAnothersArchives(t *testing.T) {
	forAllWorlds(t, func(t *testing.T, w *world, plan Plan) {
		byPolicy := map[string][]Archive{}
		for _, archive := range w.archives {
			byPolicy[w.policyOf(archive)] = append(byPolicy[w.policyOf(archive)], archive)
		}
		for policy, alone := range byPolicy {
			require.Equal(t, under(policy, plan.Delete), names(w.decide(t, alone).Delete), "other archives change what %q deletes", policy)
		}

		w.spec.GlobalPolicy = w.globalPolicy()
		for i := range w.spec.NamespacePolicies {
			w.spec.NamespacePolicies[i].Limits = w.limits()
		}
		changed := w.decide(t, w.archives)
		for i := range w.spec.PodPolicies {
			policy := fmt.Sprintf("podPolicies[%d]", i)
			require.Equal(t, under(policy, plan.Delete), under(policy, changed.Delete), "wider policies change what %s deletes", policy)
		}
	})
}

func TestAContainersOldestGoFirst(t *testing.T) {
	forAllWorlds(t, func(t *testing.T, _ *world, plan Plan) {
		for _, deleted := range plan.Delete {
			if slices.Contains([]string{"maxCheckpointSize", "deleteIncompleteAfter"}, deleted.Rule) {
				continue
			}
			for _, kept := range plan.Keep {
				if kept.Owner == deleted.Owner && kept.Policy != "" && !kept.Pinned {
					require.False(t, kept.Taken.Before(deleted.Taken), "%s went and %s stayed", deleted.Name, kept.Name)
				}
			}
		}
	})
}

func TestAskingOnlyAboutTheUnsureIsEnough(t *testing.T) {
	forAllWorlds(t, func(t *testing.T, w *world, plan Plan) {
		truth := w.gone
		w.gone = nil
		w.gone = truth.Intersection(sets.New(w.decide(t, w.archives).Unsure...))
		require.Equal(t, plan.Delete, w.decide(t, w.archives).Delete)
	})
}
