//go:build integration

package jobs_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	corev1api "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/velero-policies/velero-policies/test/harness"
)

var _ = Describe("A Job's file-system backups", Ordered, ContinueOnFailure, func() {
	const job = "train-running"
	var b backup

	BeforeAll(func() {
		n := newNamespace("files")
		n.addClaim("data", "", "")
		n.addClaim("models", "", "")
		n.addJobsIn(map[string]string{job: `metadata: {labels: {app: train}}
spec:
  template:
    metadata:
      labels: {app: train}
      annotations:
        post.hook.restore.velero.io/command: '["/warm-up"]'
        init.hook.restore.velero.io/container-image: registry.example.com/hook
        init.hook.restore.velero.io/command: '["/prepare"]'
    spec:
      nodeSelector: {pool: gpu}
      securityContext: {runAsNonRoot: true, runAsUser: 1500, seccompProfile: {type: RuntimeDefault}}
      initContainers:
      - {name: prepare, image: registry.example.com/prepare, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}
      containers:
      - name: work
        image: registry.example.com/work
        resources: {limits: {example.com/gpu: 1}}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      volumes:
      - {name: data, persistentVolumeClaim: {claimName: data}}
      - {name: models, persistentVolumeClaim: {claimName: models}}
      - {name: scratch, emptyDir: {}}`})
		b = n.backUp()
		b.addVolumeBackups(job, "data", "models", "scratch")
	})

	It("arrive through a carrier that is restricted and has none of the workload, and only then does the Job start", func() {
		target := newTarget()
		target.apply(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}}", target))
		r := restore{name: unique("restore"), namespace: target}
		veleroNamespace.apply(fmt.Sprintf(`apiVersion: velero.io/v1
kind: Restore
metadata: {name: %s, annotations: {velero.io/job-restore-policy: restore-as-is}}
spec:
  backupName: %s
  namespaceMapping: {%s: %s}
  labelSelector: {matchLabels: {app: train}}
  hooks: {resources: [{name: all, postHooks: [{exec: {command: [/warm-up], onError: Fail}}]}]}`, r.name, b.name, b.source, target))

		r.endVolumeRestore("data", "Completed")
		Eventually(r.states).Should(Equal(states{job: "unfinished"}))
		Expect(r.carriers()).To(ConsistOf(And(
			HaveField("Name", b.source.podsOf(job, 1)[0].Name),
			HaveField("Labels", Not(HaveKey("app"))),
			HaveField("Finalizers", BeEmpty()),
			HaveField("Spec.NodeSelector", HaveKeyWithValue("pool", "gpu")),
			HaveField("Spec.InitContainers", ConsistOf(And(HaveField("Name", "restore-wait"),
				HaveField("VolumeMounts", ConsistOf(HaveField("Name", "data"), HaveField("Name", "models")))))),
			HaveField("Spec.Containers", ConsistOf(And(HaveField("Image", harness.Image), HaveField("Resources.Limits", HaveLen(2))))),
		)))
		Expect(veleroFails("job", "resume", r.named(job))).To(ContainSubstring("its restore is unfinished"))
		Expect(velero("job", "get", "--restore", r.name)).To(ContainSubstring("unfinished (volume-data release)"))
		Expect(r.everRan()).To(BeEmpty())

		r.endVolumeRestore("models", "Completed").completes()
		Expect(r.volumeRestores()).To(HaveLen(2))
		Expect(r.carriers()).To(BeEmpty())
		Expect(r.everRan()).To(Equal(map[string]int{job: 1}))
		Expect(r.status().HookStatus.HooksAttempted).To(BeZero())
		Expect(r.describe()).To(ContainSubstring("the data of volume scratch of Pod"))
	})

	It("never go into a live claim, not even to finish a Job whose other claim failed", func() {
		target := newTarget()
		target.addClaim("models", "", "")

		first := b.start(target, "--existing-resource-policy", "update", "--job-restore-policy", "restore-as-is")
		first.endVolumeRestore("data", "Failed").ends(velerov1api.RestorePhasePartiallyFailed)
		Expect(first.volumeRestores()).To(HaveLen(1))
		Expect(first.describe()).To(And(
			ContainSubstring("the data of claim models (Job %s) is not restored: the claim was there before", job),
			ContainSubstring("the data of claim data has not arrived")))
		Expect(target.states()).To(Equal(states{job: "unfinished"}))
		Expect(target.carriers()).To(HaveLen(1))

		By("restoring without the Pod, which finishes nothing")
		b.start(target, "--include-resources", "jobs").ends(velerov1api.RestorePhasePartiallyFailed)
		Expect(target.states()).To(Equal(states{job: "unfinished"}))

		By("restoring with the default policy, which does not start the Job")
		last := b.start(target).endVolumeRestore("data", "Completed").completes()
		Expect(last.volumeRestores()).To(HaveLen(1))
		Expect(target.states()).To(Equal(states{job: "paused"}))
		Expect(target.job(job).Labels).To(HaveKeyWithValue(velerov1api.RestoreNameLabel, last.name))
		Expect(target.carriers()).To(BeEmpty())
		Expect(target.everRan()).To(BeEmpty())
	})

	It("hold the Job when its Pod cannot be restored, and the next restore still spares a live claim", func() {
		target := newTarget()
		target.addClaim("models", "", "")
		squatter := &corev1api.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: string(target), Name: b.source.podsOf(job, 1)[0].Name},
			Spec:       corev1api.PodSpec{Containers: []corev1api.Container{{Name: "other", Image: "other"}}},
		}
		Expect(cluster.Client.Create(ctx, squatter)).To(Succeed())
		flags := []string{"--existing-resource-policy", "update", "--job-restore-policy", "restore-as-is"}

		first := b.start(target, flags...).ends(velerov1api.RestorePhasePartiallyFailed)
		Expect(first.describe()).To(ContainSubstring("a Pod of that name exists"))
		Expect(target.pods()).To(ConsistOf(HaveField("ResourceVersion", squatter.ResourceVersion)))
		// This is the mark of a restore that fails before it has looked at the claims.
		target.patchJob(job, "metadata: {annotations: {velero.io/job-unfinished-claims: 'data,models'}}")

		Expect(cluster.Client.Delete(ctx, squatter)).To(Succeed())
		second := b.start(target, flags...).endVolumeRestore("data", "Completed").completes()
		Expect(second.volumeRestores()).To(HaveLen(1))
		Expect(target.everRan()).To(Equal(map[string]int{job: 1}))
	})

	It("arrive for a skipped Job too, and at the second try", func() {
		first := b.start(newTarget(), "--job-restore-policy", "skip")
		first.endVolumeRestore("data", "Completed").endVolumeRestore("models", "Failed").ends(velerov1api.RestorePhasePartiallyFailed)

		r := b.start(first.namespace, "--job-restore-policy", "skip")
		r.endVolumeRestore("data", "Completed").endVolumeRestore("models", "Completed").completes()
		Expect(r.states()).To(BeEmpty())
		Expect(r.pods()).To(BeEmpty())
	})

	It("are not left out in silence when the restore excludes Pods", func() {
		Expect(b.restore("--exclude-resources", "pods").describe()).To(ContainSubstring("Job %s has an empty claim data", job))
	})
})
