package policy

import "github.com/gobwas/glob"

// JobPhase is how far a Job had come when it was backed up.
type JobPhase string

// The phases of a Job.
const (
	JobCompleted JobPhase = "completed"
	JobFailed    JobPhase = "failed"
	JobRunning   JobPhase = "running"
	JobPending   JobPhase = "pending"
)

// JobAction is what a restore does with a Job.
type JobAction string

// The actions of a restore on a Job.
const (
	Skip            JobAction = "skip"
	RestorePaused   JobAction = "restore-paused"
	RestoreAsIs     JobAction = "restore-as-is"
	RestoreFinished JobAction = "restore-finished"
)

// JobPhases lists every phase.
func JobPhases() []JobPhase { return []JobPhase{JobCompleted, JobFailed, JobRunning, JobPending} }

// JobActions lists every action.
func JobActions() []JobAction { return []JobAction{Skip, RestorePaused, RestoreAsIs, RestoreFinished} }

// ParseJobPhase reads a phase, whatever its letter case and surrounding space.
func ParseJobPhase(text string) (JobPhase, error) { return parseEnum(text, JobPhases()) }

// ParseJobAction reads an action, whatever its letter case and surrounding space.
func ParseJobAction(text string) (JobAction, error) { return parseEnum(text, JobActions()) }

// JobRule is one entry of jobRestorePolicies. Every condition that is given
// must hold, and a list holds when any of its items does.
type JobRule struct {
	Place Place

	Phases []JobPhase
	// Labels must be on the Job with exactly these values.
	Labels map[string]string
	// OwnerKinds are compared without regard to letter case.
	OwnerKinds []string
	Names      []glob.Glob
	// Namespaces are matched against the Job's namespace in the backup.
	Namespaces []glob.Glob
	// Annotations must be on the Job, with values that match.
	Annotations map[string]glob.Glob

	Action JobAction
}
