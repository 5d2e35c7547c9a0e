package jobpolicy

import (
	"testing"

	"github.com/gobwas/glob"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1api "k8s.io/api/batch/v1"
	"sigs.k8s.io/yaml"

	"github.com/velero-policies/velero-policies/pkg/policy"
)

func parseJob(t *testing.T, text string) *batchv1api.Job {
	t.Helper()
	job := &batchv1api.Job{}
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), job))
	return job
}

func TestPhaseIsTheFirstThatFits(t *testing.T) {
	const marks = `metadata: {labels: {velero.io/job-paused: "true"}, annotations: {velero.io/job-phase: failed,
  velero.io/job-original-parallelism: "2", velero.io/job-original-suspend: "false"}}
`
	for text, want := range map[string]policy.JobPhase{
		`status: {completionTime: "2026-01-01T00:00:00Z", failed: 2}`:                   policy.JobCompleted,
		`status: {active: 1, conditions: [{type: SuccessCriteriaMet, status: "True"}]}`: policy.JobCompleted,
		`status: {conditions: [{type: Complete, status: "True"}]}`:                      policy.JobCompleted,
		`status: {conditions: [{type: Failed, status: "True"}]}`:                        policy.JobFailed,
		`status: {active: 1, conditions: [{type: FailureTarget, status: "True"}]}`:      policy.JobFailed,
		`status: {active: 1, conditions: [{type: Failed, status: "False"}]}`:            policy.JobRunning,
		`status: {failed: 1}`:    policy.JobRunning,
		`status: {succeeded: 1}`: policy.JobRunning,
		`status: {startTime: "2026-01-01T00:00:00Z", conditions: [{type: Suspended, status: "True"}]}`: policy.JobPending,
		marks + `spec: {parallelism: 0}`:                      policy.JobFailed,
		marks + "spec: {parallelism: 1}\nstatus: {active: 1}": policy.JobRunning,
	} {
		assert.Equal(t, want, phaseOf(parseJob(t, text)), text)
	}
}

func TestRuleNeedsEveryCondition(t *testing.T) {
	job := parseJob(t, `metadata: {name: etl-7, namespace: shop, labels: {tier: gold, blank: ""},
  annotations: {helm.sh/hook: "post-install,post-upgrade"}, ownerReferences: [{kind: CronJob}]}`)
	globs := func(patterns ...string) (compiled []glob.Glob) {
		for _, pattern := range patterns {
			compiled = append(compiled, glob.MustCompile(pattern))
		}
		return compiled
	}
	for name, test := range map[string]struct {
		rule policy.JobRule
		want bool
	}{
		"no conditions":            {policy.JobRule{}, true},
		"one phase of two":         {policy.JobRule{Phases: []policy.JobPhase{policy.JobFailed, policy.JobPending}}, true},
		"another phase":            {policy.JobRule{Phases: []policy.JobPhase{policy.JobFailed}}, false},
		"labels":                   {policy.JobRule{Labels: map[string]string{"tier": "gold", "blank": ""}}, true},
		"a label is no glob":       {policy.JobRule{Labels: map[string]string{"tier": "*"}}, false},
		"absent is not empty":      {policy.JobRule{Labels: map[string]string{"absent": ""}}, false},
		"annotation":               {policy.JobRule{Annotations: map[string]glob.Glob{"helm.sh/hook": globs("*upgrade")[0]}}, true},
		"a star needs the key":     {policy.JobRule{Annotations: map[string]glob.Glob{"absent": globs("*")[0]}}, false},
		"owner in another case":    {policy.JobRule{OwnerKinds: []string{"cronjob"}}, true},
		"another owner":            {policy.JobRule{OwnerKinds: []string{"JobSet"}}, false},
		"name and namespace":       {policy.JobRule{Names: globs("mail", "etl-*"), Namespaces: globs("sh?p")}, true},
		"name but not namespace":   {policy.JobRule{Names: globs("etl-*"), Namespaces: globs("bank")}, false},
		"namespace but not a name": {policy.JobRule{Names: globs("etl"), Namespaces: globs("shop")}, false},
	} {
		assert.Equal(t, test.want, matches(&test.rule, job, policy.JobPending), name)
	}
}

func TestRuleThenPhaseThenGeneralThenDefault(t *testing.T) {
	job := parseJob(t, `status: {conditions: [{type: Failed, status: "True"}]}`)
	rules := []policy.JobRule{
		{Place: policy.Place{Path: "rules[0]"}, Phases: []policy.JobPhase{policy.JobRunning}, Action: policy.Skip},
		{Place: policy.Place{Path: "rules[1]"}, Action: policy.RestoreFinished},
		{Place: policy.Place{Path: "rules[2]"}, Action: policy.Skip},
	}
	annotations := map[string]string{GeneralAnnotation: " Skip ", GeneralAnnotation + "-failed": "restore-as-is", "other": "x"}
	expect := func(action policy.JobAction, reason string) {
		t.Helper()
		decider, err := NewDecider(rules, annotations)
		require.NoError(t, err)
		assert.Equal(t, Decision{Phase: policy.JobFailed, Action: action, Reason: reason}, decider.Decide(job))
	}

	expect(policy.RestoreFinished, "rules[1]")
	rules = rules[:1]
	expect(policy.RestoreAsIs, "velero.io/job-restore-policy-failed")
	delete(annotations, GeneralAnnotation+"-failed")
	expect(policy.Skip, "velero.io/job-restore-policy")
	delete(annotations, GeneralAnnotation)
	expect(policy.RestorePaused, "default")
}

func TestOnlyAControllingBatchJobOwnsAPod(t *testing.T) {
	for owner, want := range map[string]string{
		`{apiVersion: batch/v1, kind: Job, name: etl, controller: true}`:                  "etl",
		`{apiVersion: batch/v1, kind: Job, name: etl}`:                                    "",
		`{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: etl, controller: true}`: "",
		`{apiVersion: apps/v1, kind: ReplicaSet, name: etl, controller: true}`:            "",
	} {
		assert.Equal(t, want, JobOf(parseJob(t, "metadata: {labels: {job-name: etl}, ownerReferences: ["+owner+"]}")), owner)
	}
}

func TestEveryWrongAnnotationIsReported(t *testing.T) {
	_, errs := ParseAnnotations(map[string]string{
		"velero.io/Job-Restore-Policy": "skip", GeneralAnnotation: "", GeneralAnnotation + "-pending": "skip", GeneralAnnotation + "s": "skip",
	})
	require.Len(t, errs, 3)
	require.ErrorContains(t, errs[0], `"velero.io/Job-Restore-Policy" is unknown`)
	require.ErrorContains(t, errs[1], `Unsupported value: "": supported values: "skip"`)
	require.ErrorContains(t, errs[2], `"velero.io/job-restore-policys" is unknown`)
}

func TestShorthand(t *testing.T) {
	annotations := map[string]string{GeneralAnnotation: "SKIP"}
	require.NoError(t, AddShorthand(annotations, "skip, Completed = Restore-Finished"))
	assert.Equal(t, map[string]string{GeneralAnnotation: "skip", GeneralAnnotation + "-completed": "restore-finished"}, annotations)

	for value, want := range map[string]string{
		"":                                 `action: Unsupported value: ""`,
		"failed":                           `action: Unsupported value: "failed"`,
		"skip=failed":                      `phase: Unsupported value: "skip"`,
		"failed=skip,failed=restore-as-is": `-failed is already set to "skip"`,
	} {
		require.ErrorContains(t, AddShorthand(map[string]string{}, value), want, value)
	}
}
