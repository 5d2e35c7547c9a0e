//go:build e2e

package e2e_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"path"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1api "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/velero-policies/velero-policies/test/e2e/publicimages"
)

const (
	// scratchDir holds the files that the suite puts on the node.
	scratchDir    = "/var/lib/velero-e2e"
	checkpointDir = "/var/lib/kubelet/checkpoints"
)

// node is the one node whose files the specs use.
var node nodeShell

// nodeShell is a Pod that mounts scratchDir and checkpointDir at their own paths.
type nodeShell struct{ name, namespace string }

func startNodeShell(ctx context.Context) nodeShell {
	GinkgoHelper()
	namespace := newNamespace(ctx, "node-shell")
	apply(ctx, namespace, `
apiVersion: v1
kind: Pod
metadata: {name: shell}
spec:
  terminationGracePeriodSeconds: 0
  containers:
  - name: shell
    image: %[1]s
    command: [sleep, inf]
    volumeMounts:
    - {name: scratch, mountPath: %[2]s}
    - {name: checkpoints, mountPath: %[3]s}
  volumes:
  - {name: scratch, hostPath: {path: %[2]s, type: DirectoryOrCreate}}
  - {name: checkpoints, hostPath: {path: %[3]s, type: DirectoryOrCreate}}
`, publicimages.Busybox, scratchDir, checkpointDir)
	kubectl(ctx, "wait", "--namespace", namespace, "pod/shell", "--for=condition=Ready", "--timeout=3m")
	return nodeShell{name: podsIn(ctx, namespace)[0].Spec.NodeName, namespace: namespace}
}

// run runs a shell script on the node's files, and returns what it prints.
func (n nodeShell) run(ctx context.Context, script string) string {
	GinkgoHelper()
	return kubectl(ctx, "exec", "--namespace", n.namespace, "shell", "--", "sh", "-ec", script)
}

// write makes a file that only root may read. The content must compress to a few kilobytes:
// it travels in the command, since containerd 1.6 cuts a long standard input short.
func (n nodeShell) write(ctx context.Context, file string, content []byte) {
	GinkgoHelper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	Expect(w.Write(content)).To(Equal(len(content)))
	Expect(w.Close()).To(Succeed())
	n.run(ctx, fmt.Sprintf("umask 077; echo %s | base64 -d | gunzip >%s", base64.StdEncoding.EncodeToString(packed.Bytes()), file))
}

// newDir returns an empty folder on the node, which any user may write to.
func (n nodeShell) newDir(ctx context.Context) string {
	GinkgoHelper()
	dir := path.Join(scratchDir, unique("dir"))
	n.run(ctx, "mkdir -m 777 "+dir)
	DeferCleanup(func(ctx context.Context) { n.run(ctx, "rm -rf "+dir) })
	return dir
}

// newVolume does a provisioner's job once: it offers an empty local volume of
// 1Gi to the next claim of that storage class. It returns the folder on the node.
func (n nodeShell) newVolume(ctx context.Context, storageClass string) string {
	GinkgoHelper()
	name, dir := unique(storageClass), n.newDir(ctx)
	apply(ctx, metav1.NamespaceDefault, `
apiVersion: v1
kind: PersistentVolume
metadata: {name: %s}
spec:
  storageClassName: %s
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  local: {path: %s}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]
`, name, storageClass, dir, n.name)
	deleteLater(&corev1api.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}})
	return dir
}
