package checkpoint

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	criuv1 "github.com/velero-policies/velero-policies/pkg/apis/criu/v1"
)

var start = time.Date(2025, 6, 1, 0, 0, 0, 0, time.UTC)

func acceptedResource() *resource {
	r := resourceOf("policy", 0, nil)
	r.status = withAcceptance(r, nil, start)
	return r
}

func TestNodesThatDisagreeStopWriting(t *testing.T) {
	judgements := []*problem{
		nil, {reasonWrongNamespace, "velero"}, {reasonWrongNamespace, "backup"}, {reasonInvalid, "an old build"}, {reasonInvalid, "a new build"},
		{reasonOutsideDirectory, "/a"}, {reasonOutsideDirectory, "/b"}, {reasonDirectoryInUse, "older"},
	}
	for _, first := range judgements {
		for _, second := range judgements {
			r := resourceOf("policy", 0, nil)
			r.status = withAcceptance(r, first, start)
			r.status = withAcceptance(r, second, start)
			assert.Equal(t, first == nil || second == nil, r.isAccepted(), "%v, %v", first, second)
			for _, again := range []*problem{first, second} {
				assert.Equal(t, r.status, withAcceptance(r, again, start.Add(time.Hour)), "%v, %v", first, second)
			}
		}
	}
}

func TestPolicyChangedAtMovesWithEachAcceptance(t *testing.T) {
	r := acceptedResource()
	r.status = withNode(r, "a", &problem{reasonOverLimit, "under the last policy"}, start)

	r.SetGeneration(2)
	assert.False(t, r.isAccepted())
	r.status = withAcceptance(r, nil, start.Add(time.Minute))
	assert.Equal(t, start.Add(time.Minute), r.status.PolicyChangedAt.Time)
	assert.Empty(t, r.status.Nodes)

	r.status = withAcceptance(r, &problem{reasonConflict, "older"}, start.Add(2*time.Minute))
	assert.False(t, r.isAccepted())
	r.status = withAcceptance(r, nil, start.Add(3*time.Minute))
	assert.Equal(t, start.Add(3*time.Minute), r.status.PolicyChangedAt.Time)
}

func TestListsAtMostTwentyNodes(t *testing.T) {
	r, full := acceptedResource(), &problem{reasonOverLimit, "full"}
	for i := range 30 {
		r.status = withNode(r, fmt.Sprintf("node-%02d", i), full, start)
	}
	require.Len(t, r.status.Nodes, 20)
	assert.Equal(t, "node-00: full (status.nodes lists 19 more)", meta.FindStatusCondition(r.status.Conditions, criuv1.ConditionReady).Message)
	assert.Equal(t, r.status, withNode(r, "node-29", full, start), "a node that finds no room writes nothing")

	r.status = withNode(r, "node-03", nil, start)
	assert.Equal(t, "node-29", withNode(r, "node-29", full, start).Nodes[19].Name)
}

func TestANodeWritesSeldom(t *testing.T) {
	r, lasting := acceptedResource(), &problem{reasonLookupFailed, "port 40001"}
	r.status = withNode(r, "a", lasting, start)
	for _, c := range []struct {
		name, node string
		problem    *problem
		after      time.Duration
		writes     bool
	}{
		{"the same problem", "a", lasting, 59 * time.Minute, false},
		{"the same problem, to renew it", "a", lasting, 61 * time.Minute, true},
		{"other words, soon", "a", &problem{reasonLookupFailed, "port 40002"}, time.Second, false},
		{"other words, later", "a", &problem{reasonLookupFailed, "port 40002"}, 2 * time.Minute, true},
		{"another problem", "a", &problem{reasonDeleteFailed, "read-only"}, time.Second, true},
		{"its recovery", "a", nil, time.Second, true},
		{"a healthy node", "b", nil, 2 * time.Hour, false},
		{"a healthy node, to drop the entry of one that has left", "b", nil, 4 * time.Hour, true},
	} {
		assert.Equal(t, c.writes, !equality.Semantic.DeepEqual(r.status, withNode(r, c.node, c.problem, start.Add(c.after))), c.name)
	}
}
