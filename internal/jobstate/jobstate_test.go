package jobstate

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1api "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/velero-policies/velero-policies/pkg/policy"
)

func parseJob(t *testing.T, overlays ...string) *batchv1api.Job {
	t.Helper()
	job := &batchv1api.Job{}
	for _, text := range append([]string{"{metadata: {labels: {a: b}, annotations: {a: b}}, spec: {parallelism: 3, suspend: false}}"}, overlays...) {
		require.NoError(t, yaml.UnmarshalStrict([]byte(text), job))
	}
	return job
}

func TestPauseSuspendsOnlyWhereNeededAndResumeUndoesIt(t *testing.T) {
	for text, suspended := range map[string]bool{
		"":                                      false,
		"spec: {parallelism: 0}":                false,
		"spec: {suspend: true}":                 true,
		"spec: {activeDeadlineSeconds: 5}":      true,
		"spec: {managedBy: example.com/runner}": true,
		"spec: {managedBy: kubernetes.io/job-controller}":           false,
		"metadata: {labels: {app.kubernetes.io/managed-by: Helm}}":  true,
		"metadata: {labels: {app.kubernetes.io/managed-by: me}}":    false,
		"metadata: {labels: {app.kubernetes.io/instance: shop}}":    true,
		"metadata: {labels: {kustomize.toolkit.fluxcd.io/name: x}}": true,
		"metadata: {annotations: {meta.helm.sh/release-name: x}}":   true,
		"metadata: {annotations: {argocd.argoproj.io/hook: Sync}}":  true,
		"metadata: {annotations: {workflows.argoproj.io/step: x}}":  false,
		"metadata: {annotations: {overwhelm.sh/x: x}}":              false,
		`metadata: {labels: {kueue.x-k8s.io/queue-name: q, helm.sh/chart: c},
  annotations: {kueue.x-k8s.io/job-min-parallelism: "2", kueue.x-k8s.io/job-completions-equal-parallelism: "true"}}`: false,
	} {
		job := parseJob(t, text)
		Pause(job, policy.JobRunning, "default")
		assert.True(t, IsPaused(job), text)
		assert.Zero(t, *job.Spec.Parallelism, text)
		assert.Equal(t, suspended, *job.Spec.Suspend, text)
		for key := range kueueAnnotations {
			assert.NotContains(t, job.Annotations, key)
		}

		require.NoError(t, Resume(job))
		assert.Equal(t, parseJob(t, text), job, text)
	}
}

func TestResumeKeepsWhatTheUserChangedSince(t *testing.T) {
	job := parseJob(t)
	Pause(job, policy.JobRunning, "default")
	job.Spec.Parallelism, job.Spec.Suspend = ptr.To[int32](8), ptr.To(true)
	assert.False(t, IsPaused(job))

	require.NoError(t, Resume(job))
	assert.Equal(t, parseJob(t, "spec: {parallelism: 8, suspend: true}"), job)
}

func TestResumeChangesNothingWhenAMarkIsDamaged(t *testing.T) {
	for _, damage := range [][2]string{
		{parallelismAnnotation, "-1"}, {parallelismAnnotation, "4294967297"}, {parallelismAnnotation, ""},
		{suspendAnnotation, "maybe"}, {phaseAnnotation, "done"},
	} {
		job := parseJob(t)
		Pause(job, policy.JobRunning, "default")
		job.Annotations[damage[0]] = damage[1]
		before := job.DeepCopy()

		require.ErrorContains(t, Resume(job), damage[0])
		assert.Equal(t, before, job)
	}
}

func TestAJobIsReleasedOnlyByItsLastStep(t *testing.T) {
	job := parseJob(t)
	Pause(job, policy.JobFailed, "default")
	require.NoError(t, SetWork(job, Work{Steps: []Step{WriteStatus, AwaitData, Release}, Claims: []string{"a", "b"}}))
	assert.Equal(t, []string{"a", "b"}, WorkOf(job).Claims)

	require.NoError(t, SetWork(job, WorkOf(job).Without(AwaitData)))
	assert.True(t, IsUnfinished(job) && IsPaused(job))

	require.NoError(t, SetWork(job, WorkOf(job).Without(WriteStatus)))
	assert.Equal(t, parseJob(t), job)
}

func TestProgress(t *testing.T) {
	for text, want := range map[string]int32{
		"{spec: {completions: 5}, status: {succeeded: 3}}":                                                                   3,
		"{spec: {completions: 5}, status: {succeeded: 5}}":                                                                   0,
		"{spec: {completions: 5}, status: {failed: 1}}":                                                                      0,
		"status: {succeeded: 1}":                                                                                             0,
		"{spec: {completions: 5}, status: {succeeded: 1, uncountedTerminatedPods: {succeeded: [u]}}}":                        2,
		"{spec: {completions: 5}, status: {succeeded: 4, uncountedTerminatedPods: {succeeded: [u]}}}":                        4,
		"{spec: {completions: 5}, status: {succeeded: 1, completedIndexes: '0', uncountedTerminatedPods: {succeeded: [u]}}}": 1,
	} {
		saved, job := parseJob(t, text), parseJob(t)
		if HasProgress(saved) {
			SetProgress(job, saved)
		}
		assert.Equal(t, want, job.Status.Succeeded, text)
	}
}

func TestFinishedStatusHasBothConditionsAndNoPodInFlight(t *testing.T) {
	const start, end, now = `"2026-01-01T00:00:00Z"`, `"2026-01-02T00:00:00Z"`, `"2026-01-03T00:00:00Z"`
	conditions := func(interim, final, reason, at string) string {
		rest := `, status: "True", reason: "` + reason + `", lastProbeTime: ` + at + `, lastTransitionTime: ` + at + `}`
		return `conditions: [{type: ` + interim + rest + `, {type: ` + final + rest + `]`
	}
	for name, test := range map[string]struct {
		phase             policy.JobPhase
		live, saved, want string
	}{
		"from an older cluster": {
			policy.JobCompleted, "spec: {suspend: true}",
			`startTime: ` + start + `, completionTime: ` + end + `, succeeded: 1, conditions: [{type: Complete, status: "True"}]`,
			`startTime: ` + start + `, completionTime: ` + end + `, succeeded: 1, ` + conditions("SuccessCriteriaMet", "Complete", "", end),
		},
		"about to fail": {
			policy.JobFailed, "spec: {suspend: true}",
			`startTime: ` + start + `, active: 2, ready: 1, terminating: 1, conditions: [{type: FailureTarget, status: "True", reason: Late, lastTransitionTime: ` + end + `}]`,
			`startTime: ` + start + `, ` + conditions("FailureTarget", "Failed", "Late", end),
		},
		"paused in the backup, with no status": {
			policy.JobFailed, "spec: {suspend: true}", "",
			`startTime: ` + now + `, ` + conditions("FailureTarget", "Failed", "", now),
		},
		"already started by Kueue": {
			policy.JobCompleted, "status: {startTime: " + now + "}",
			`startTime: ` + start + `, completionTime: ` + end,
			`startTime: ` + now + `, completionTime: ` + now + `, ` + conditions("SuccessCriteriaMet", "Complete", "", now),
		},
	} {
		job := parseJob(t, test.live)
		SetFinished(job, parseJob(t, "status: {"+test.saved+"}"), test.phase, time.Date(2026, 1, 3, 0, 0, 0, 0, time.UTC).Local())
		assert.Equal(t, parseJob(t, "status: {"+test.want+"}").Status, job.Status, name)
	}
}
