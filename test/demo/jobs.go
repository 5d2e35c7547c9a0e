package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	batchv1api "k8s.io/api/batch/v1"
	corev1api "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/test/harness"
)

const jobManifest = `
apiVersion: batch/v1
kind: Job
metadata: {name: %s, labels: {app.kubernetes.io/component: %s}}
spec:
  suspend: %t
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: work, image: shop}]
`

const barePod = `{apiVersion: v1, kind: Pod, metadata: {name: console}, spec: {containers: [{name: shell, image: shop}]}}`

// shopJobs has a Job in every phase. One whose Pod has no phase is created suspended.
var shopJobs = []struct {
	name, component string
	pod             corev1api.PodPhase
	shows           string
}{
	{"migrate-schema", "migration", corev1api.PodSucceeded, "Complete"},
	{"monthly-report", "reports", corev1api.PodSucceeded, "Complete"},
	{"refund-orders", "billing", corev1api.PodFailed, "Failed"},
	{"send-invoices", "billing", corev1api.PodRunning, "Running"},
	{"reindex", "search", "", "Suspended"},
}

func (s stage) restoreJobs(ctx context.Context) error {
	heading("2. A restore runs no Job again")
	fmt.Println("Creating a Job in each phase, and a Pod of no Job, in the namespace shop...")
	if err := s.createShop(ctx); err != nil {
		return err
	}
	const restoreFlags = "--from-backup shop --resource-policy-configmap recovery"
	for _, step := range []func() error{
		func() error { return s.showWorkloads(ctx, "shop") },
		func() error { return s.storePolicy(ctx, "recovery") },
		func() error {
			return s.velero(ctx,
				"backup create shop --include-namespaces shop --resource-policies-configmap recovery --wait",
				"job plan "+restoreFlags,
				"restore create drill "+restoreFlags+" --namespace-mappings shop:shop-restored --wait")
		},
		func() error { return s.showWorkloads(ctx, "shop-restored") },
		func() error {
			return s.velero(ctx, "job get --restore drill", "job resume shop-restored/send-invoices")
		},
		func() error { return s.waitForJob(ctx, "shop-restored", "send-invoices", "Running") },
		func() error { return s.showWorkloads(ctx, "shop-restored") },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (s stage) createShop(ctx context.Context) error {
	if err := errors.Join(s.CreateNamespace(ctx, "shop"), s.Apply(ctx, "shop", barePod)); err != nil {
		return err
	}
	for _, job := range shopJobs {
		if err := s.Apply(ctx, "shop", fmt.Sprintf(jobManifest, job.name, job.component, job.pod == "")); err != nil {
			return err
		}
		if job.pod != "" {
			if err := s.movePod(ctx, job.name, job.pod); err != nil {
				return err
			}
		}
	}
	for _, job := range shopJobs {
		if err := s.waitForJob(ctx, "shop", job.name, job.shows); err != nil {
			return err
		}
	}
	return nil
}

// movePod waits for the Job controller to create a Job's Pod, and then plays the kubelet.
func (s stage) movePod(ctx context.Context, job string, phase corev1api.PodPhase) error {
	return harness.Poll(ctx, func(ctx context.Context) (bool, error) {
		var pods corev1api.PodList
		err := s.Client.List(ctx, &pods, client.InNamespace("shop"), client.MatchingLabels{batchv1api.JobNameLabel: job})
		if err != nil || len(pods.Items) == 0 {
			return false, err
		}
		return true, s.SetPodPhase(ctx, &pods.Items[0], phase)
	})
}

func (s stage) waitForJob(ctx context.Context, namespace, name, state string) error {
	return harness.Poll(ctx, func(ctx context.Context) (bool, error) {
		var job batchv1api.Job
		err := s.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &job)
		return stateOf(&job) == state, err
	})
}

func stateOf(job *batchv1api.Job) string {
	for _, state := range []batchv1api.JobConditionType{batchv1api.JobComplete, batchv1api.JobFailed, batchv1api.JobSuspended} {
		for _, condition := range job.Status.Conditions {
			if condition.Type == state && condition.Status == corev1api.ConditionTrue {
				return string(state)
			}
		}
	}
	if job.Status.Active > 0 {
		return "Running"
	}
	return "Idle"
}

func (s stage) showWorkloads(ctx context.Context, namespace string) error {
	var jobs batchv1api.JobList
	var pods corev1api.PodList
	if err := errors.Join(s.Client.List(ctx, &jobs, client.InNamespace(namespace)), s.Client.List(ctx, &pods, client.InNamespace(namespace))); err != nil {
		return err
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "JOB\tSTATE\tPARALLELISM")
	for _, job := range jobs.Items {
		fmt.Fprintf(table, "%s\t%s\t%d\n", job.Name, stateOf(&job), ptr.Deref(job.Spec.Parallelism, 1))
	}
	fmt.Fprintln(table, "\nPOD\tPHASE\tJOB")
	for _, pod := range pods.Items {
		owner := ptr.Deref(metav1.GetControllerOf(&pod), metav1.OwnerReference{Name: "none"})
		fmt.Fprintf(table, "%s\t%s\t%s\n", pod.Name, pod.Status.Phase, owner.Name)
	}
	err := table.Flush()
	say("The API server now has, in %s:", namespace)
	show(text.String())
	return err
}
