//go:build e2e

package e2e_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1api "k8s.io/api/batch/v1"

	"github.com/velero-policies/velero-policies/test/e2e/publicimages"
)

// importJob notes each of its starts in the file "runs", with the checksum of
// the input that it found. It then waits, unless the file "finish" is there.
const importJob = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  storageClassName: %s
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: import}
spec:
  backoffLimit: 0
  template:
    metadata:
      annotations: {backup.velero.io/backup-volumes: data}
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 0
      securityContext: %s
      containers:
      - name: import
        image: %s
        command: [sh, -ec, "sha256sum input >>runs; test -e finish || sleep inf"]
        workingDir: /data
        volumeMounts: [{name: data, mountPath: /data}]
        securityContext: %s
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
`

var _ = DescribeTable("A carrier brings a Job's data back without running the Job",
	func(ctx context.Context, level, podSecurity, containerSecurity string) {
		source, class := newNamespace(ctx, "import"), unique("local")
		kubectl(ctx, "label", "namespace", source, "pod-security.kubernetes.io/enforce="+level)
		sourceDir := node.newVolume(ctx, class)
		checksum := node.run(ctx, "cd "+sourceDir+"; head -c 3000000 /dev/urandom >input; sha256sum input")
		apply(ctx, source, importJob, class, podSecurity, publicimages.Busybox, containerSecurity)
		runs := func(dir string) string { return node.run(ctx, "cat "+dir+"/runs || true") }
		Eventually(runs).WithArguments(sourceDir).Should(Equal(checksum))
		Eventually(podsIn).WithArguments(ctx, source).Should(ConsistOf(HaveField("Status.Phase", BeEquivalentTo("Running"))))
		backup := velero.backup(ctx, source)

		By("restoring it paused, onto an empty volume")
		dir, target := node.newVolume(ctx, class), namespaceName("paused")
		velero.restore(ctx, backup, "--namespace-mappings", source+":"+target)
		Expect(kubectl(ctx, "get", "namespace", target, "--show-labels")).To(ContainSubstring("enforce=" + level))
		Expect(node.run(ctx, "cd "+dir+"; sha256sum input")).To(Equal(checksum))
		if level == "privileged" {
			// Velero's helper can remove the node agent's marker only as root.
			Expect(node.run(ctx, "ls -A "+dir)).To(Equal("input\nruns\n"))
		}
		Expect(runs(dir)).To(Equal(checksum), "only the run from before the backup")
		Expect(podsIn(ctx, target)).To(BeEmpty())

		By("resuming it")
		node.run(ctx, "touch "+dir+"/finish")
		velero.run(ctx, "job", "resume", target+"/import")
		Eventually(get[batchv1api.Job]).WithArguments(ctx, target, "import").Should(HaveField("Status.CompletionTime", Not(BeNil())))
		Expect(runs(dir)).To(Equal(checksum + checksum))
		Expect(podsIn(ctx, target)).To(HaveLen(1))

		By("restoring it as it is, so that it starts by itself once the data is there")
		dir, target = node.newVolume(ctx, class), namespaceName("as-is")
		velero.restore(ctx, backup, "--namespace-mappings", source+":"+target, "--job-restore-policy", "restore-as-is")
		Eventually(runs).WithArguments(dir).Should(Equal(checksum + checksum))
		Expect(podsIn(ctx, target)).To(ConsistOf(HaveField("OwnerReferences", HaveLen(1))))
	},
	Entry("for a workload that runs as root", "privileged", "{runAsUser: 0}", "null"),
	Entry("in a namespace that enforces restricted", "restricted",
		"{runAsNonRoot: true, runAsUser: 1500, seccompProfile: {type: RuntimeDefault}}", "{allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}"),
)
