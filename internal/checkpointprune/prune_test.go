package checkpointprune

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/velero-policies/velero-policies/internal/checkpointmanifest"
	"github.com/velero-policies/velero-policies/internal/checkpointowners"
	"github.com/velero-policies/velero-policies/test/archives"
)

var anHourAgo = time.Now().Add(-time.Hour).Truncate(time.Second)

// series is n archives of 5 MiB, an hour apart and oldest first.
func series(n int, namespace, pod, container string) []archives.Archive {
	return archives.Archive{Namespace: namespace, Pod: pod, Container: container, Time: anHourAgo, Size: 5 << 20}.Series(n, time.Hour)
}

func changed(archive archives.Archive, change func(*archives.Archive)) archives.Archive {
	change(&archive)
	return archive
}

func manifest(spec string) []byte {
	return []byte("{apiVersion: criu.org/v1, kind: CheckpointRestoreOperator, spec: {" + spec + "}}")
}

func sample(t *testing.T, name string) []byte {
	data, err := os.ReadFile("../../config/samples/" + name + ".yaml")
	require.NoError(t, err)
	return data
}

func folderWith(t *testing.T, all ...archives.Archive) string {
	dir := t.TempDir()
	require.NoError(t, archives.Write(dir, all...))
	return dir
}

func prune(t *testing.T, dir string, policy []byte, cluster *checkpointowners.Cluster) *Report {
	resource, err := checkpointmanifest.Read(policy)
	require.NoError(t, err)
	report, err := Run(t.Context(), Options{Dir: dir, Resource: resource, Cluster: cluster})
	require.NoError(t, err)
	return report
}

func assertLeft(t *testing.T, dir string, want []archives.Archive, others ...string) {
	t.Helper()
	left, err := archives.List(dir)
	require.NoError(t, err)
	assert.ElementsMatch(t, append(archives.Names(want...), others...), left)
}

func clusterAt(t *testing.T, handler http.HandlerFunc) (*checkpointowners.Cluster, *httptest.Server) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	cluster, err := checkpointowners.NewCluster(&rest.Config{Host: server.URL})
	require.NoError(t, err)
	return cluster, server
}

// liveOnly answers as an API server in which only what is named "live" exists.
func liveOnly(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	var answer any = metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadata"}}
	if name := path.Base(r.URL.Path); name != "live" {
		status := apierrors.NewNotFound(schema.GroupResource{Resource: path.Base(path.Dir(r.URL.Path))}, name).ErrStatus
		status.APIVersion, status.Kind = "v1", "Status"
		answer = status
		w.WriteHeader(http.StatusNotFound)
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func TestRules(t *testing.T) {
	const container = "namespace: prod, pod: web, container: app"
	var (
		five     = series(5, "prod", "web", "app")
		eu       = series(5, "prod-eu", "web", "app")
		forty    = series(40, "prod", "web", "app")
		live     = series(3, "prod", "live", "app")
		sidecar  = series(2, "prod", "web", "sidecar")
		lone     = changed(five[0], func(a *archives.Archive) { a.Container = "lone" })
		huge     = changed(five[4], func(a *archives.Archive) { a.Size = 50 << 20 })
		tomorrow = changed(five[4], func(a *archives.Archive) { a.Time = time.Now().Add(25 * time.Hour) })
		// The same name but for its time: only spec.dump tells the owners apart.
		lookalike = changed(five[4], func(a *archives.Archive) { a.Container, a.Time = "eu-app", a.Time.Add(time.Second) })
		// By the clock on the wall this is the newest. As an instant it is the oldest.
		eastern = changed(five[0], func(a *archives.Archive) { a.Time = a.Time.In(time.FixedZone("", 14*3600)) })
		western = changed(five[4], func(a *archives.Archive) { a.Time = a.Time.In(time.FixedZone("", -11*3600)) })
	)
	cut := func(at archives.Cut) archives.Archive {
		return changed(five[4], func(a *archives.Archive) { a.Cut = at })
	}
	list := func(all ...archives.Archive) []archives.Archive { return all }
	cluster, _ := clusterAt(t, liveOnly)

	for _, c := range []struct {
		name, spec  string
		given, left []archives.Archive
	}{
		{"a container policy overrides the global one", "globalPolicy: {maxCheckpointsPerContainer: 5}, containerPolicies: [{" + container + ", maxCheckpoints: 2}]", five, five[3:]},
		{"zero is no limit", "globalPolicy: {maxCheckpointsPerContainer: 0}", five, five},
		{"one leaves the newest", "globalPolicy: {maxCheckpointsPerContainer: 1}", five, five[4:]},
		{"a container's sizes override the global one", "globalPolicy: {maxCheckpointSize: 4Mi}, containerPolicies: [{" + container + ", maxCheckpointSize: 6Mi, maxTotalSize: 12Mi}]", five, five[3:]},
		{"maxCheckpointSize takes every larger archive", "globalPolicy: {maxCheckpointSize: 4Mi}", five, nil},
		{"retainOrphan false takes an absent Pod's archives", "globalPolicy: {retainOrphan: false}", five, nil},

		{"a namespace is not a prefix", "namespacePolicies: [{namespace: prod, maxCheckpoints: 2}, {namespace: prod-eu, maxCheckpoints: 100}]", slices.Concat(five, eu), slices.Concat(five[3:], eu)},
		{"the owner does not come from the name", "namespacePolicies: [{namespace: prod-eu, maxCheckpoints: 1}]", append(list(lookalike), eu...), list(lookalike, eu[4])},
		{"a count and a tighter total both hold", "globalPolicy: {maxCheckpointsPerContainer: 3, maxTotalSizePerContainer: 12Mi}", five, five[3:]},
		{"a total and a tighter count both hold", "globalPolicy: {maxCheckpointsPerContainer: 3, maxTotalSizePerContainer: 20Mi}", five, five[2:]},
		{"there are no hidden limits", "globalPolicy: {maxCheckpointsPerContainer: 100}", forty, forty},
		{"a newer archive cut between two entries displaces nothing", "globalPolicy: {maxCheckpointsPerContainer: 1}", list(five[2], five[3], cut(archives.BetweenEntries)), list(five[3], cut(0))},
		{"nor does one cut in its pages", "globalPolicy: {maxCheckpointsPerContainer: 1, maxCheckpointSize: 1Mi}", list(cut(archives.InPages)), list(cut(0))},
		{"nor does one that lacks only its marker", "globalPolicy: {maxCheckpointsPerContainer: 1}", list(five[3], cut(archives.BeforeMarker)), five[3:]},

		{"an empty spec deletes nothing", "", five, five},
		{"a limit that is just met deletes nothing", "globalPolicy: {maxCheckpointSize: 5Mi, maxTotalSizePerNode: 25Mi, maxCheckpointsPerPod: 5}", five, five},
		{"a zero limit disables no other", "globalPolicy: {maxCheckpointsPerContainer: 0, maxCheckpointsPerPod: 2, maxTotalSizePerPod: 0, maxAge: 0}", five, five[3:]},
		{"a total never takes the newest", "globalPolicy: {maxTotalSizePerContainer: 1Mi}", five, five[4:]},
		{"an oversized newest displaces nothing", "globalPolicy: {maxCheckpointSize: 6Mi, maxCheckpointsPerContainer: 1}", append(five[:4:4], huge), five[3:4]},
		{"a Pod's limit may take a container's only archive", "podPolicies: [{namespace: prod, pod: web, maxCheckpoints: 2}]", append(list(lone), sidecar...), sidecar},
		{"a policy with no limits exempts its target", "globalPolicy: {maxTotalSizePerNode: 10Mi}, podPolicies: [{namespace: prod, pod: web}]", slices.Concat(five, eu), slices.Concat(five, eu[3:])},
		{"times compare as instants", "globalPolicy: {maxCheckpointsPerContainer: 1}", list(eastern, five[2], western), list(western)},
		{"an archive from the future stays and displaces none", "globalPolicy: {maxCheckpointsPerContainer: 1}", append(list(tomorrow), five...), list(five[4], tomorrow)},
		{"maxAge takes what is older", "globalPolicy: {maxAge: 150m}", live, live[1:]},
		{"maxAge spares the newest only of a Pod that exists", "globalPolicy: {maxAge: 1m}", slices.Concat(live, five), live[2:]},
		{"orphans stay unless the policy says otherwise", "globalPolicy: {retainOrphan: false}, podPolicies: [{namespace: prod, pod: web}]", five, five},
		{"a namespace policy's orphans are those of a namespace that is gone", "namespacePolicies: [{namespace: live, retainOrphan: false}, {namespace: prod, retainOrphan: false}]", append(series(1, "live", "web", "app"), five...), series(1, "live", "web", "app")},
		{"dryRun deletes nothing", "dryRun: true, globalPolicy: {maxCheckpointSize: 1Mi}", five, five},
	} {
		for _, runtime := range []archives.Runtime{archives.Containerd, archives.CRIO, archives.CRIOLabels} {
			t.Run(c.name, func(t *testing.T) {
				given := slices.Clone(c.given)
				for i := range given {
					given[i].Runtime = runtime
				}
				// Newest first, so that the modification times point the wrong way.
				slices.Reverse(given)
				dir := folderWith(t, given...)
				prune(t, dir, manifest(c.spec), cluster)
				assertLeft(t, dir, c.left)
			})
		}
	}
}

func TestATouchOrAPinOnTheOldestDoesNotCostTheNewest(t *testing.T) {
	five, policy := series(5, "prod", "web", "app"), manifest("globalPolicy: {maxCheckpointsPerContainer: 1}")

	dir := folderWith(t, five...)
	require.NoError(t, os.Chtimes(filepath.Join(dir, five[0].Name()), time.Time{}, time.Now().Add(time.Minute)))
	prune(t, dir, policy, nil)
	assertLeft(t, dir, five[4:])

	dir, pin := folderWith(t, five...), five[0].Name()+".keep"
	require.NoError(t, os.WriteFile(filepath.Join(dir, pin), nil, 0o600))
	report := prune(t, dir, manifest("globalPolicy: {maxCheckpointsPerContainer: 3}"), nil)
	assertLeft(t, dir, append(five[:1:1], five[3:]...), pin)
	assert.Empty(t, report.Warnings)
	report = prune(t, dir, policy, nil)
	assertLeft(t, dir, append(five[:1:1], five[4]), pin)
	assert.Equal(t, []string{"container prod/web/app stays over globalPolicy.maxCheckpointsPerContainer of 1"}, report.Warnings)
}

func TestOrphansStayUnlessTheAPIServerItselfSaysSo(t *testing.T) {
	unreachable, server := clusterAt(t, liveOnly)
	server.Close()
	proxy, _ := clusterAt(t, http.NotFound)
	forbidding, _ := clusterAt(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	for name, cluster := range map[string]*checkpointowners.Cluster{"none": nil, "unreachable": unreachable, "a proxy's 404": proxy, "forbidden": forbidding} {
		t.Run(name, func(t *testing.T) {
			five := series(5, "prod", "web", "app")
			dir := folderWith(t, five...)
			report := prune(t, dir, manifest("globalPolicy: {retainOrphan: false}"), cluster)
			assertLeft(t, dir, five)
			require.Len(t, report.Warnings, 1)
			assert.Contains(t, report.Warnings[0], "orphans stay")
		})
	}
}

func TestAnIncompleteArchiveGoesOnlyWhenAskedAndStale(t *testing.T) {
	all := series(3, "prod", "web", "app")
	for i := range all {
		all[i].Cut = archives.InPages
	}
	dir, pin := folderWith(t, all...), all[0].Name()+".keep"
	require.NoError(t, os.WriteFile(filepath.Join(dir, pin), nil, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "checkpoint-notes.tar"), []byte("not an archive"), 0o600))
	for _, name := range []string{all[0].Name(), all[1].Name(), "checkpoint-notes.tar"} {
		require.NoError(t, os.Chtimes(filepath.Join(dir, name), time.Time{}, anHourAgo))
	}

	prune(t, dir, manifest("globalPolicy: {maxAge: 1s, maxCheckpointSize: 1Ki}"), nil)
	assertLeft(t, dir, all, pin, "checkpoint-notes.tar")
	prune(t, dir, manifest("deleteIncompleteAfter: 30m"), nil)
	assertLeft(t, dir, []archives.Archive{all[0], all[2]}, pin, "checkpoint-notes.tar")
}

func TestAThousandArchivesInAHundredPods(t *testing.T) {
	var all, want []archives.Archive
	for pod := range 100 {
		ten := series(10, "prod", fmt.Sprint("web-", pod), "app")
		all, want = append(all, ten...), append(want, ten[7:]...)
	}
	dir := folderWith(t, all...)
	prune(t, dir, manifest("globalPolicy: {maxCheckpointsPerContainer: 3}"), nil)
	assertLeft(t, dir, want)
}

func TestSamples(t *testing.T) {
	t.Run("counts", func(t *testing.T) {
		twelve := series(12, "prod", "web", "app")
		dir := folderWith(t, twelve...)
		prune(t, dir, sample(t, "counts"), nil)
		assertLeft(t, dir, twelve[2:])
	})
	t.Run("rollouts", func(t *testing.T) {
		all := series(12, "shop", "", "app")
		for i := range all {
			all[i].Pod = fmt.Sprint("web-", i/3)
		}
		dir := folderWith(t, all...)
		prune(t, dir, sample(t, "rollouts"), nil)
		assertLeft(t, dir, []archives.Archive{all[5], all[7], all[8], all[10], all[11]})
	})
	t.Run("evidence", func(t *testing.T) {
		live, evidence := series(3, "shop", "live", "app"), series(3, "quarantine", "deleted", "app")
		dir := folderWith(t, slices.Concat(live, series(3, "shop", "deleted", "app"), evidence)...)
		cluster, _ := clusterAt(t, liveOnly)
		prune(t, dir, sample(t, "evidence"), cluster)
		assertLeft(t, dir, append(evidence, live[2]))
	})
}

func TestAPolicyForOneFolderStaysOffAnother(t *testing.T) {
	two := series(2, "prod", "web", "app")
	dir := folderWith(t, two...)
	team := filepath.Join(dir, "team")
	require.NoError(t, archives.Write(team, two...))
	policy := manifest(fmt.Sprintf("checkpointDirectory: %q, globalPolicy: {maxCheckpointsPerPod: 1}", team))

	assert.Equal(t, team, prune(t, dir, policy, nil).Directory)
	assertLeft(t, team, two[1:])
	assertLeft(t, dir, two, "team")

	resource, err := checkpointmanifest.Read(policy)
	require.NoError(t, err)
	other := folderWith(t, two...)
	_, err = Run(t.Context(), Options{Dir: other, Resource: resource})
	require.ErrorContains(t, err, "the policy is for another folder")
	assertLeft(t, other, two)
}
