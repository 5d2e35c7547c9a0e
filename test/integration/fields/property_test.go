//go:build integration

package fields_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1api "k8s.io/api/core/v1"
)

var (
	seed   = flag.Uint64("property.seed", 1, "the seed of the random objects and policies")
	rounds = flag.Int("property.rounds", 9, "how many random policies to try")
)

// object is the value of each field that an object can be selected by.
type object map[string]string

// domain is one resource of the property test, and the values that its fields take.
type domain struct {
	resource string
	values   map[string][]string
	create   func(context.Context, object)
	objects  []object
}

// randomEntry is an entry in a form that encodes as a policy's JSON.
type randomEntry struct {
	GroupResource map[string]string   `json:"groupResource"`
	Fields        map[string][]string `json:"fieldSelectors,omitempty"`
	Except        map[string][]string `json:"except,omitempty"`
}

// selects is the plain reading of an entry, which shares no code with the product.
func (e randomEntry) selects(o object) bool {
	anyOf := func(field string, values []string) bool {
		return slices.ContainsFunc(values, func(value string) bool {
			matched, _ := path.Match(strings.ReplaceAll(value, "[!", "[^"), o[field])
			return value == o[field] || field == "metadata.name" && matched
		})
	}
	for field, values := range e.Fields {
		if !anyOf(field, values) {
			return false
		}
	}
	for field, values := range e.Except {
		if anyOf(field, values) {
			return false
		}
	}
	return true
}

// withGlobs says the same with a glob for each exact name, which forces the metadata-only plan.
func (e randomEntry) withGlobs() randomEntry {
	e.Fields = maps.Clone(e.Fields)
	names := slices.Clone(e.Fields["metadata.name"])
	for i, name := range names {
		names[i] = "{" + name + "}"
	}
	if len(names) == 0 {
		names = []string{"*"}
	}
	e.Fields["metadata.name"] = names
	return e
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func (d *domain) entries(random *rand.Rand) []randomEntry {
	fields := slices.Sorted(maps.Keys(d.values))
	values := func(field string) (values []string) {
		for range 1 + random.IntN(3) {
			value := pick(random, d.values[field])
			if field == "metadata.name" && random.IntN(5) == 0 {
				value = pick(random, []string{"web-*", "*-1", "db-?", "[a-d]*-[!2]", "web-*-1", "absent"})
			}
			values = append(values, value)
		}
		return values
	}
	entries := make([]randomEntry, 1+random.IntN(3))
	for i := range entries {
		entries[i] = randomEntry{GroupResource: map[string]string{"resource": d.resource}, Fields: map[string][]string{}}
		for _, field := range fields {
			if random.IntN(2) == 0 {
				entries[i].Fields[field] = values(field)
			}
		}
		// Two exceptions could cancel, which is refused.
		if field := pick(random, fields); i == 0 && random.IntN(3) > 0 {
			entries[i].Except = map[string][]string{field: values(field)}
		}
	}
	return entries
}

func (d *domain) selected(entries []randomEntry, namespaces []string) (keys []string) {
	for _, o := range d.objects {
		namespace, namespaced := o["metadata.namespace"]
		if (!namespaced || slices.Contains(namespaces, namespace)) && slices.ContainsFunc(entries, func(e randomEntry) bool { return e.selects(o) }) {
			keys = append(keys, path.Join(namespace, o["metadata.name"]))
		}
	}
	return keys
}

func randomDomains(ctx context.Context, random *rand.Rand, namespaces []string) []*domain {
	names := []string{"web-1", "web-2", "web-a-1", "db-1", "db-2", "db-10", "api-1", "cache"}
	texts := []string{"a", "A", "a,b", "a=b", `a\b`, "a\nb", "a*"}
	const ns, name = "metadata.namespace", "metadata.name"
	domains := []*domain{{
		resource: "secrets", values: map[string][]string{ns: namespaces, name: names, "type": texts},
		create: func(ctx context.Context, o object) { create(ctx, secret(o[ns], o[name], o["type"])) },
	}, {
		resource: "pods",
		values:   map[string][]string{ns: namespaces, name: names, "spec.nodeName": {"", "node-1"}, "status.phase": {"Pending", "Running", "Failed"}},
		create: func(ctx context.Context, o object) {
			createPod(ctx, o[ns], o[name], o["spec.nodeName"], corev1api.PodPhase(o["status.phase"]))
		},
	}, {
		resource: "samples.property.example.com", values: map[string][]string{ns: namespaces, name: names, "spec.tier": append(texts, "")},
		create: func(ctx context.Context, o object) {
			apply(ctx, o[ns], fmt.Sprintf("{apiVersion: property.example.com/v1, kind: Sample, metadata: {name: %s}, spec: {tier: %q}}", o[name], o["spec.tier"]))
		},
	}, {
		resource: "storageclasses.storage.k8s.io", values: map[string][]string{name: names},
		create: func(ctx context.Context, o object) {
			apply(ctx, "", fmt.Sprintf("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: none}", o[name]))
		},
	}}

	defineResource(ctx, "Sample", "samples", "property.example.com", tieredVersion)
	for _, d := range domains {
		taken := map[string]bool{}
		for range 40 {
			o := object{}
			for _, field := range slices.Sorted(maps.Keys(d.values)) {
				o[field] = pick(random, d.values[field])
			}
			if key := o[ns] + "/" + o[name]; !taken[key] {
				taken[key] = true
				d.create(ctx, o)
				d.objects = append(d.objects, o)
			}
		}
	}
	return domains
}

var _ = It("A backup holds exactly what a plain reading of a random policy selects, under either plan", func(ctx context.Context) {
	random := rand.New(rand.NewPCG(*seed, 0))
	namespaces := []string{newNamespace(ctx, "random-a"), newNamespace(ctx, "random-b"), newNamespace(ctx, "random-c")}
	domains := randomDomains(ctx, random, namespaces)

	var byName, namesFirst atomic.Int64
	intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		switch query := r.URL.Query(); {
		case query.Get("limit") == "1":
		case metadataOnly(r):
			namesFirst.Add(1)
		case strings.Contains(query.Get("fieldSelector"), "metadata.name="):
			byName.Add(1)
		}
		apiServer.ServeHTTP(w, r)
	})

	for round := range *rounds {
		// One namespace, two in turn, and all at once: the planner treats each differently.
		included := namespaces[:1+round%3]
		flags := []string{"--include-cluster-scoped-resources=storageclasses", "--include-namespace-scoped-resources=secrets,pods,samples"}
		if len(included) < len(namespaces) {
			flags = append(flags, "--include-namespaces="+strings.Join(included, ","))
		}
		var plain, globbed []randomEntry
		want := map[string][]string{}
		for _, d := range domains {
			entries := d.entries(random)
			want[d.resource] = d.selected(entries, included)
			for _, entry := range entries {
				plain, globbed = append(plain, entry), append(globbed, entry.withGlobs())
			}
		}

		for _, entries := range [][]randomEntry{plain, globbed} {
			policy, err := json.Marshal(map[string]any{"version": "v1", "fieldSelectorPolicies": entries})
			Expect(err).NotTo(HaveOccurred())
			b := complete(ctx, append(flags, withPolicy(ctx, string(policy)))...)
			for resource, keys := range want {
				// A backup of all namespaces also meets the objects of other specs.
				got := slices.DeleteFunc(b.holds(resource), func(key string) bool { return strings.Contains(key, "/") && !strings.HasPrefix(key, "random-") })
				Expect(got).To(ConsistOf(keys), "%s in round %d of seed %d, with %v and %s", resource, round, *seed, flags, policy)
			}
		}
	}
	Expect(byName.Load()).To(BeNumerically(">", 0))
	Expect(namesFirst.Load()).To(BeNumerically(">", 0))
})
