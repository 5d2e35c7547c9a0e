//go:build e2e

package e2e_test

import (
	"context"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1api "k8s.io/api/batch/v1"

	"github.com/velero-policies/velero-policies/test/e2e/publicimages"
)

var _ = Describe("A running Job's workload", func() {
	It("does not run again after a default restore, and runs once more after restore-as-is", func(ctx context.Context) {
		namespace, dir := newNamespace(ctx, "payouts"), node.newDir(ctx)
		runs := func() int { return strings.Count(node.run(ctx, "cat "+dir+"/runs 2>/dev/null || true"), "paid\n") }
		apply(ctx, namespace, `
apiVersion: batch/v1
kind: Job
metadata: {name: payout}
spec:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 0
      nodeSelector: {kubernetes.io/hostname: %s}
      containers:
      - name: payout
        image: %s
        command: [sh, -c, "echo paid >>/node/runs; sleep inf"]
        volumeMounts: [{name: node, mountPath: /node}]
      volumes: [{name: node, hostPath: {path: %s}}]
`, node.name, publicimages.Busybox, dir)
		Eventually(runs).Should(Equal(1))
		backup := velero.backup(ctx, namespace)

		By("losing the namespace and restoring it")
		deleteNamespace(ctx, namespace)
		velero.restore(ctx, backup)
		Expect(get[batchv1api.Job](ctx, namespace, "payout")).To(HaveField("Spec.Parallelism", HaveValue(BeZero())))
		Consistently(podsIn, 5*time.Second, time.Second).WithArguments(ctx, namespace).Should(BeEmpty())
		Expect(runs()).To(Equal(1))

		By("losing it again and restoring it as it was")
		deleteNamespace(ctx, namespace)
		velero.restore(ctx, backup, "--job-restore-policy", "restore-as-is")
		Eventually(runs).Should(Equal(2))
		Consistently(podsIn, 5*time.Second, time.Second).WithArguments(ctx, namespace).Should(HaveLen(1))
		Expect(runs()).To(Equal(2))
	})
})
