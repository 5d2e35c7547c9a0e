//go:build integration

// Package jobs_test restores Jobs on a control plane where Kubernetes' own Job
// controller runs. With no kubelet, the tests move Pods through their phases.
package jobs_test

import (
	"context"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1api "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/velero-policies/velero-policies/test/harness"
)

var (
	cluster *harness.Cluster
	// ctx lasts for the whole suite.
	ctx context.Context
	// everyPod holds each Pod as it was created, even if it was deleted at once.
	everyPod sync.Map
)

func TestJobs(t *testing.T) {
	ctx = t.Context()
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "Job restore policies")
}

var _ = BeforeSuite(func() {
	cluster = must(harness.Start(ctx, harness.Options{}))
	DeferCleanup(cluster.Stop)

	factory := informers.NewSharedInformerFactory(must(kubernetes.NewForConfig(cluster.Config)), 0)
	must(factory.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(obj any) {
		pod := obj.(*corev1api.Pod)
		everyPod.Store(pod.UID, pod)
	}}))
	stop := make(chan struct{})
	DeferCleanup(func() { close(stop) })
	factory.Start(stop)
	factory.WaitForCacheSync(stop)
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
