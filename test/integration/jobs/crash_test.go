//go:build integration

package jobs_test

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/test/harness"
)

// trap stops the server's requests that match, given as "METHOD PATH BODY".
type trap struct {
	request *regexp.Regexp
	sprung  atomic.Bool
	// refuse answers them with an error. Otherwise they hang until the server is killed.
	refuse bool
}

var _ = Describe("A restore that is cut short", Ordered, ContinueOnFailure, func() {
	// Velero restores Jobs in the order of their names.
	const finished, indexed, data = "a-completed", "b-indexed", "c-running"
	flags := []string{"--job-restore-policy", "restore-finished", "--resource-policy-configmap", "run-c"}
	var (
		b       backup
		options harness.ServerOptions
		current atomic.Pointer[trap]
	)

	BeforeAll(func() {
		n := newNamespace("crash")
		n.addClaim("data", "", "")
		n.addJob(indexed, "spec: {completionMode: Indexed, completions: 3, parallelism: 3}")
		n.move(indexed, succeeded, succeeded, running)
		n.addJobsIn(map[string]string{finished: "", data: mounts("data")})
		n.awaitCounts(indexed, 1, 2)
		b = n.backUp()
		b.addVolumeBackups(data, "data")
		Expect(cluster.CreatePolicy(ctx, "run-c", "version: v1\njobRestorePolicies:\n- conditions: {jobNames: [c-*]}\n  action: {type: restore-as-is}")).To(Succeed())

		proxy := must(cluster.StartProxy(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			t := current.Load()
			if t == nil || !t.request.MatchString(r.Method+" "+r.URL.Path+" "+string(body)) {
				apiServer.ServeHTTP(w, r)
				return
			}
			t.sprung.Store(true)
			if !t.refuse {
				<-r.Context().Done()
			}
			http.Error(w, "refused by the test", http.StatusForbidden)
		}))
		options.Kubeconfig = proxy.Kubeconfig
		must(cluster.StartServer(ctx, options))
		DeferCleanup(func() {
			must(cluster.StartServer(ctx, harness.ServerOptions{}))
			proxy.Stop()
		})
	})

	killAt := func(request string, target namespace, deliverData bool) restore {
		GinkgoHelper()
		t := &trap{request: regexp.MustCompile(request)}
		current.Store(t)
		r := b.start(target, flags...)
		if deliverData {
			r.endVolumeRestore("data", "Completed")
		}
		Eventually(t.sprung.Load).Should(BeTrue())
		cluster.Server.Kill()
		current.Store(nil)
		return r
	}
	expectHeld := func(n namespace, job string) {
		GinkgoHelper()
		Expect(n.everRan()).To(BeEmpty())
		if job != "" {
			Expect(veleroFails("job", "resume", n.named(job))).To(ContainSubstring("restore backup %s again", b.name))
		}
	}
	expectFinished := func(n namespace) {
		GinkgoHelper()
		Expect(n.states()).To(Equal(states{finished: "Complete", indexed: "paused", data: "as-is"}))
		Expect(n.job(indexed).Status.CompletedIndexes).To(Equal("0,1"))
		Expect(n.carriers()).To(BeEmpty())
		Expect(n.everRan()).To(Equal(map[string]int{data: 1}))
	}
	const unmark = `.*"velero.io/job-unfinished":null`

	DescribeTable("runs no workload, and a second restore finishes it",
		func(request, unfinished string) {
			first := killAt(request, newTarget(), false)
			expectHeld(first.namespace, unfinished)

			must(cluster.StartServer(ctx, options))
			first.ends(velerov1api.RestorePhaseFailed)
			b.start(first.namespace, flags...).endVolumeRestore("data", "Completed").completes()
			expectFinished(first.namespace)
		},
		Entry("killed between the claim and its carrier", `^POST \S+/pods `, ""),
		Entry("killed between the carrier and the Jobs", `^POST \S+/jobs `, ""),
		Entry("killed before the status", `^PATCH \S+/`+finished+`/status `, finished),
		Entry("killed between the status and the spec", `^PATCH \S+/`+finished+" "+unmark, finished),
		Entry("killed before the progress", `^PATCH \S+/`+indexed+`/status `, indexed),
		Entry("killed between the progress and the mark", `^PATCH \S+/`+indexed+" "+unmark, indexed),
	)

	DescribeTable("runs no workload, and is finalized when the server is back",
		func(request string) {
			r := killAt(request, newTarget(), true)
			expectHeld(r.namespace, data)

			must(cluster.StartServer(ctx, options))
			expectFinished(r.completes().namespace)
		},
		Entry("killed between the data and the carrier's removal", `^DELETE \S+/pods/`),
		Entry("killed between the carrier's removal and the start", `^PATCH \S+/`+data+" "+unmark),
	)

	It("leaves alone the data that the Job writes after a second restore", func() {
		By("killing the server while the data is on its way")
		first := b.start(newTarget(), flags...)
		Eventually(first.states).Should(HaveKey(data))
		cluster.Server.Kill()
		expectHeld(first.namespace, data)
		must(cluster.StartServer(ctx, options))
		first.ends(velerov1api.RestorePhaseFailed)
		b.start(first.namespace, flags...).endVolumeRestore("data", "Completed").completes()
		expectFinished(first.namespace)

		By("removing the Job and its Pod, so that only the claim can tell")
		Expect(cluster.Client.Delete(ctx, first.job(data), client.PropagationPolicy("Background"))).To(Succeed())
		Eventually(first.pods).Should(BeEmpty())
		third := b.start(first.namespace).completes()
		Expect(third.volumeRestores()).To(BeEmpty())
		Expect(third.describe()).To(ContainSubstring("the data of claim data (Job %s) is not restored", data))
	})

	It("reports a step that is refused, and a restore that would skip the Job still finishes it", func() {
		current.Store(&trap{request: regexp.MustCompile(`^PATCH \S+/jobs/\S+/status `), refuse: true})
		only := []string{"--include-resources", "jobs", "--selector", "job-name notin (" + data + ")"}
		first := b.start(newTarget(), append(only, flags...)...).ends(velerov1api.RestorePhasePartiallyFailed)
		current.Store(nil)
		Expect(first.states()).To(Equal(states{finished: "unfinished", indexed: "unfinished"}))
		Expect(first.describe()).To(ContainSubstring("Job %s stays paused and unfinished", finished))

		second := b.start(first.namespace, only...).completes()
		Expect(second.states()).To(Equal(states{finished: "Complete", indexed: "paused"}))
		Expect(second.describe()).To(ContainSubstring(second.named(finished) + "(updated)"))
		Expect(second.everRan()).To(BeEmpty())
	})
})
