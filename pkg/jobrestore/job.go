package jobrestore

import (
	"errors"
	"slices"

	"github.com/sirupsen/logrus"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	batchv1api "k8s.io/api/batch/v1"
	corev1api "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/velero-policies/velero-policies/internal/jobpolicy"
	"github.com/velero-policies/velero-policies/internal/jobstate"
	"github.com/velero-policies/velero-policies/pkg/policy"
)

// jobItem is a Job on its way into the cluster.
type jobItem struct {
	ordinary
	r         *Restorer
	namespace string
	saved     *batchv1api.Job
	decision  jobpolicy.Decision
	work      jobstate.Work
}

func (r *Restorer) admitJob(obj *unstructured.Unstructured, namespace string) Item {
	saved, err := decode[batchv1api.Job](obj)
	if err != nil {
		r.errorf(namespace, "reading Job %s from the backup: %w", obj.GetName(), err)
		return failed
	}
	item := &jobItem{r: r, namespace: namespace, saved: saved, decision: r.decider.Decide(saved)}
	withDecision(r.log, item.decision).WithField("job", key(saved.Namespace, saved.Name).String()).Info("Decided on a Job")

	unfinished, err := r.unfinishedJobs(namespace)
	if !item.ok(err) {
		return failed
	}
	if live := unfinished[saved.Name]; live != nil {
		return item.takeOver(live.DeepCopy())
	}
	if item.decision.Action == policy.Skip {
		item.carryTemplate(&saved.Spec.Template)
		return skipped
	}
	return item
}

func withDecision(log logrus.FieldLogger, decision jobpolicy.Decision) *logrus.Entry {
	return log.WithFields(logrus.Fields{"phase": decision.Phase, "action": decision.Action, "reason": decision.Reason})
}

// ok reports err, if there is one, and returns whether there was none.
func (i *jobItem) ok(err error) bool {
	if err != nil {
		i.r.errorf(i.namespace, "restoring Job %s: %w", i.saved.Name, err)
	}
	return err == nil
}

func (i *jobItem) warnf(format string, args ...any) {
	i.r.warnf(i.namespace, "Job %s "+format, append([]any{i.saved.Name}, args...)...)
}

// edit changes obj, unless a plugin has turned the Job into something else.
func (i *jobItem) edit(obj *unstructured.Unstructured, change func(*batchv1api.Job) error) bool {
	return obj.GroupVersionKind().GroupKind() != batchv1api.SchemeGroupVersion.WithKind("Job").GroupKind() || i.ok(editJob(obj, change))
}

func (i *jobItem) Prepare(obj *unstructured.Unstructured) bool {
	return i.edit(obj, func(job *batchv1api.Job) error {
		keepManualSelector(job, i.saved)
		if jobstate.HasMarks(job) {
			// Start from the Job's own spec, not from an earlier restore's pause.
			if err := jobstate.Resume(job); err != nil {
				i.warnf("was paused by an earlier restore, but its original spec is lost, so check its parallelism and suspend: %w", err)
			}
		}
		jobstate.RemoveMarks(job)
		if i.decision.Action == policy.RestorePaused {
			jobstate.Pause(job, i.decision.Phase, i.decision.Reason)
		}
		return nil
	})
}

// keepManualSelector returns the labels that Velero strips because Kubernetes
// generates them anew. It does not for a manual selector, which could be left
// empty, and the Job would then adopt and delete unrelated Pods.
func keepManualSelector(job, saved *batchv1api.Job) {
	if !ptr.Deref(saved.Spec.ManualSelector, false) {
		return
	}
	for _, name := range []string{batchv1api.ControllerUidLabel, "controller-uid"} {
		if value, ok := saved.Spec.Template.Labels[name]; ok {
			metav1.SetMetaDataLabel(&job.Spec.Template.ObjectMeta, name, value)
		}
		if value, ok := ptr.Deref(saved.Spec.Selector, metav1.LabelSelector{}).MatchLabels[name]; ok && job.Spec.Selector != nil {
			job.Spec.Selector = metav1.AddLabelToSelector(job.Spec.Selector, name, value)
		}
	}
}

// Hold pauses a Job that needs further steps, and marks it in the same request
// that creates it. It follows the resource modifiers, so that the spec which
// comes back at the end is the one that they chose.
func (i *jobItem) Hold(obj *unstructured.Unstructured) bool {
	if len(i.claimNames()) == 0 && len(i.stepsFor(i.decision.Action, nil)) == 0 {
		return true
	}
	return i.edit(obj, func(job *batchv1api.Job) error {
		i.carryTemplate(&job.Spec.Template)
		i.noteClaims()
		i.work.Steps = i.stepsFor(i.decision.Action, i.work.Claims)
		if len(i.work.Steps) == 0 {
			return nil
		}
		if !jobstate.IsPaused(job) {
			jobstate.Pause(job, i.decision.Phase, i.decision.Reason)
			i.work.Steps = append(i.work.Steps, jobstate.Release)
		}
		if i.work.Has(jobstate.WriteStatus) {
			// Otherwise the Job controller sets a start time that cannot be replaced.
			job.Spec.Suspend = ptr.To(true)
		}
		return jobstate.SetWork(job, i.work)
	})
}

func (i *jobItem) Exists(obj, liveObj *unstructured.Unstructured) bool {
	i.r.log.Infof("Job %s/%s exists, and is neither paused nor resumed", i.namespace, liveObj.GetName())
	return i.edit(obj, func(job *batchv1api.Job) error {
		live, err := decode[batchv1api.Job](liveObj)
		if err == nil {
			jobstate.Mirror(job, live)
		}
		return err
	})
}

func (i *jobItem) OwnsStatus() bool {
	return i.decision.Action != policy.RestoreAsIs || len(i.work.Steps) > 0
}

func (i *jobItem) Created(obj *unstructured.Unstructured) {
	job, err := decode[batchv1api.Job](obj)
	if !i.ok(err) {
		return
	}
	switch manager := jobstate.Manager(job); {
	case i.decision.Action == policy.RestoreAsIs && i.decision.Phase == policy.JobCompleted:
		i.warnf("had completed, and runs again because %s says %s", i.decision.Reason, policy.RestoreAsIs)
	case !jobstate.IsPaused(job):
	case manager != "":
		i.warnf("is managed by %s: it stays paused only if that controller honors suspend", manager)
	case i.decision.Action == policy.RestorePaused && jobstate.IsQueued(job) && job.Spec.ActiveDeadlineSeconds != nil:
		i.warnf("has a deadline, which starts to run when Kueue admits it, even while it is paused")
	}
	if len(i.work.Steps) > 0 {
		i.takeSteps(job)
	}
}

// claimNames lists the claims of the Job and its Pods, as the backup names them.
func (i *jobItem) claimNames() []string {
	names := slices.Concat(claimNames(&i.saved.Spec.Template.Spec), i.r.podClaims[key(i.namespace, i.saved.Name)])
	slices.Sort(names)
	return slices.Compact(names)
}

// noteClaims adds the claims whose data is on its way to the Job's work.
func (i *jobItem) noteClaims() {
	for _, name := range i.claimNames() {
		c := i.r.claim(i.namespace, name)
		pod, hasBackup := i.r.backup.dataPods[key(i.saved.Namespace, name)]
		switch {
		case c.carried:
			// A resource modifier may have renamed it.
			i.work.Claims = append(i.work.Claims, c.meta.Name)
		case c.awaited:
			i.work.Claims = append(i.work.Claims, name)
			i.r.errorf(i.namespace, "Job %s waits for the data of claim %s, whose Pod could not be made a carrier", i.saved.Name, name)
		case c.created && hasBackup && !i.r.backup.selectedPods.Has(key(i.saved.Namespace, pod)):
			i.warnf("has an empty claim %s: its data comes through Pod %s, which this restore leaves out", name, pod)
		}
		if c.carried || c.awaited && c.created {
			i.work.Fillable = append(i.work.Fillable, string(c.meta.UID))
		}
	}
}

// carryTemplate gives the data mover a consumer for the claims that no Pod in
// the backup stands for: the Job had not started, or its Pods had ended.
func (i *jobItem) carryTemplate(template *corev1api.PodTemplateSpec) {
	r := i.r
	if !slices.ContainsFunc(claimNames(&template.Spec), func(name string) bool { return r.needsConsumer(r.claim(i.namespace, name)) }) {
		return
	}
	pod := &corev1api.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: i.namespace, Name: i.saved.Name + "-carrier", Labels: template.Labels},
		Spec:       template.Spec,
	}
	carrier, err := r.carrierFor(pod, i.namespace, i.saved.Name, nil)
	if err == nil {
		carrier.Labels[velerov1api.RestoreNameLabel] = r.restoreLabel
		carrier.Labels[velerov1api.BackupNameLabel] = r.backupLabel
		err = r.client.Create(r.ctx, carrier)
	}
	if err != nil && !errors.Is(err, errNoCargo) {
		r.errorf(i.namespace, "creating carrier %s for the claims of Job %s: %w", pod.Name, i.saved.Name, err)
	}
}
