//go:build integration

// Package fields_test takes real backups with field selectors.
package fields_test

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/velero-policies/velero-policies/test/harness"
)

// interceptor stands in for the API server, and may pass a request on to it.
type interceptor = func(w http.ResponseWriter, r *http.Request, apiServer http.Handler)

var (
	cluster *harness.Cluster
	proxy   *harness.Proxy
	current atomic.Pointer[interceptor]
)

func TestFields(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, "Field selectors")
}

var _ = BeforeSuite(func(ctx context.Context) {
	var err error
	cluster, err = harness.Start(ctx, harness.Options{NoServer: true})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(cluster.Stop)

	proxy, err = cluster.StartProxy(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if handle := current.Load(); handle != nil {
			(*handle)(w, r, apiServer)
		} else {
			apiServer.ServeHTTP(w, r)
		}
	})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(proxy.Stop)
	startServer(ctx)
})

// startServer uses tiny pages, so that most LISTs of the suite have several.
func startServer(ctx context.Context, args ...string) {
	GinkgoHelper()
	args = append(args, "--client-page-size=3", "--client-qps=1000", "--client-burst=1000")
	Expect(cluster.StartServer(ctx, harness.ServerOptions{Kubeconfig: proxy.Kubeconfig, Args: args})).Error().NotTo(HaveOccurred())
}

// intercept gives handle every request of the Velero server until the spec ends.
func intercept(handle interceptor) {
	current.Store(&handle)
	DeferCleanup(func() { current.Store(nil) })
}
