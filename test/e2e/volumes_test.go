//go:build e2e

package e2e_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/velero-policies/velero-policies/test/e2e/publicimages"
)

// ledger is a Deployment with a file on a local volume.
type ledger struct{ namespace, storageClass, checksum string }

func newLedger(ctx context.Context) ledger {
	GinkgoHelper()
	l := ledger{namespace: newNamespace(ctx, "ledger"), storageClass: unique("local")}
	dir := node.newVolume(ctx, l.storageClass)
	l.checksum = node.run(ctx, "cd "+dir+"; head -c 3000000 /dev/urandom >entries; sha256sum entries")
	apply(ctx, l.namespace, `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  storageClassName: %s
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ledger}
spec:
  selector: {matchLabels: {app: ledger}}
  template:
    metadata:
      labels: {app: ledger}
      annotations: {backup.velero.io/backup-volumes: data}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: ledger
        image: %s
        command: [sleep, inf]
        workingDir: /data
        volumeMounts: [{name: data, mountPath: /data}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
`, l.storageClass, publicimages.Busybox)
	waitForRollout(ctx, l.namespace, "deployment/ledger")
	return l
}

// expectRestored restores onto an empty volume, so the file can only have come from the backup.
func (l ledger) expectRestored(ctx context.Context, v *installation, backup string) {
	GinkgoHelper()
	node.newVolume(ctx, l.storageClass)
	target := namespaceName("restored")
	v.restore(ctx, backup, "--namespace-mappings", l.namespace+":"+target)
	waitForRollout(ctx, target, "deployment/ledger")
	Expect(kubectl(ctx, "exec", "--namespace", target, "deployment/ledger", "--container", "ledger", "--", "sha256sum", "entries")).To(Equal(l.checksum))
}

var _ = Describe("A file-system backup", func() {
	It("brings a Deployment's volume back through Kopia", func(ctx context.Context) {
		app := newLedger(ctx)
		backup := velero.backup(ctx, app.namespace)
		Expect(kubectl(ctx, "get", "podvolumebackups", "--namespace", velero.namespace, "--selector", "velero.io/backup-name="+backup,
			"--output", "jsonpath={.items[*].spec.uploaderType} {.items[*].status.phase}")).To(Equal("kopia Completed"))
		app.expectRestored(ctx, velero, backup)
	})
})
