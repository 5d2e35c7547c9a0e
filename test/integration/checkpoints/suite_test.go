//go:build integration

// Package checkpoints_test runs checkpoint retention in Velero's two servers, on real files and a real API server.
package checkpoints_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	corev1api "k8s.io/api/core/v1"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/config/crd"
	criuv1 "github.com/velero-policies/velero-policies/pkg/apis/criu/v1"
	"github.com/velero-policies/velero-policies/test/archives"
	"github.com/velero-policies/velero-policies/test/harness"
)

const patience = 2 * time.Minute

// settle is long enough for a controller to act on a change in its folder.
const settle = 1500 * time.Millisecond

var (
	cluster *harness.Cluster
	// root is the server's --checkpoint-dir. Each spec has a folder of its own in it.
	root string
	// anHourAgo is the time of the newest archive that a spec starts with.
	anHourAgo = time.Now().Add(-time.Hour)
)

func TestCheckpoints(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(patience)
	EnforceDefaultTimeoutsWhenUsingContexts()
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "Checkpoint retention")
}

var _ = BeforeSuite(func(ctx context.Context) {
	var err error
	cluster, err = harness.Start(ctx, harness.Options{NoServer: true})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(cluster.Stop)
	Expect(criuv1.AddToScheme(cluster.Client.Scheme())).To(Succeed())
	root = filepath.Join(cluster.Dir, "checkpoints")
	installDefinition(ctx, crd.CheckpointRestoreOperator())
	startServer(ctx)
})

var _ = AfterEach(func(ctx context.Context) {
	if CurrentSpecReport().Failed() {
		log := cluster.Server.Log()
		AddReportEntry("end of the server's log", log[max(0, len(log)-5000):])
	}
	Expect(cluster.Client.DeleteAllOf(ctx, &criuv1.CheckpointRestoreOperator{}, client.InNamespace(harness.Namespace))).To(Succeed())
})

func installDefinition(ctx context.Context, definition *apiextv1.CustomResourceDefinition) {
	GinkgoHelper()
	Expect(cluster.Client.Patch(ctx, definition, client.Apply, client.FieldOwner("test"), client.ForceOwnership)).To(Succeed())
	Eventually(func() error { return cluster.Client.List(ctx, &criuv1.CheckpointRestoreOperatorList{}) }).Should(Succeed())
}

func startServer(ctx context.Context, args ...string) {
	GinkgoHelper()
	_, err := cluster.StartServer(ctx, harness.ServerOptions{Args: append(args, "--checkpoint-dir", root)})
	Expect(err).NotTo(HaveOccurred())
}

func serverLog() string { return cluster.Server.Log() }

// agent is the node agent of one node.
type agent struct {
	*harness.Process
	metricsAddress string
}

func startAgent(node, dir string) agent {
	GinkgoHelper()
	address := harness.FreeAddress()
	command := bound(harness.Ours(), "node-agent", "server", "--checkpoint-dir", dir, "--metrics-address", address, "--controller-metrics-address=0")
	process, err := cluster.StartProcess(node, command[0], command[1:],
		"NODE_NAME="+node, "VELERO_NAMESPACE="+harness.Namespace, "KUBECONFIG="+cluster.ServerKubeconfig())
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(process.Kill)
	return agent{process, address}
}

// bound makes a command obey file modes even where the tests run as root.
func bound(command ...string) []string {
	if os.Geteuid() != 0 {
		return command
	}
	return append([]string{"setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"}, command...)
}

func metricsAt(address string) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/metrics", nil)
		if err != nil {
			return "", err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		return string(text), err
	}
}

func expectBackupToWork(ctx context.Context, name string) {
	GinkgoHelper()
	backup, err := cluster.Backup(ctx, name, "--include-namespaces", "default")
	Expect(err).NotTo(HaveOccurred())
	Expect(backup.Status.Phase).To(Equal(velerov1api.BackupPhaseCompleted))
}

func createLivePod(ctx context.Context, namespace string) {
	GinkgoHelper()
	Expect(cluster.CreateNamespace(ctx, namespace)).To(Succeed())
	Expect(cluster.Apply(ctx, namespace,
		"{apiVersion: v1, kind: Pod, metadata: {name: live}, spec: {containers: [{name: app, image: registry.example.com/app}]}}")).To(Succeed())
}

// series is n archives of one container, oldest first.
func series(n int, namespace, pod, container string) []archives.Archive {
	return archives.Archive{Namespace: namespace, Pod: pod, Container: container, Time: anHourAgo}.Series(n, time.Minute)
}

// next is an archive of the same container, taken later than every series.
func next(like archives.Archive) archives.Archive {
	like.Time = like.Time.Add(10 * time.Minute)
	return like
}

// folder is a path that holds archives.
type folder string

func folderFor(name string) folder { return folder(filepath.Join(root, name)) }

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) write(all ...archives.Archive) {
	GinkgoHelper()
	Expect(archives.Write(string(f), all...)).To(Succeed())
}

func (f folder) files() ([]string, error) { return archives.List(string(f)) }

func hold(all ...archives.Archive) types.GomegaMatcher { return ConsistOf(archives.Names(all...)) }

// policy names a CheckpointRestoreOperator.
type policy client.ObjectKey

func policyNamed(name string) policy { return policy{Namespace: harness.Namespace, Name: name} }

// govern applies a policy that has the folder's name. Fields are the rest of its spec, in flow style.
func (f folder) govern(ctx context.Context, fields string) policy {
	GinkgoHelper()
	p := policyNamed(filepath.Base(string(f)))
	Expect(p.apply(ctx, fmt.Sprintf("checkpointDirectory: %q, %s", f, fields))).To(Succeed())
	return p
}

func (p policy) manifest(fields string) string {
	return fmt.Sprintf("{apiVersion: criu.org/v1, kind: CheckpointRestoreOperator, metadata: {name: %s}, spec: {%s}}", p.Name, fields)
}

func (p policy) apply(ctx context.Context, fields string) error {
	return cluster.Apply(ctx, p.Namespace, p.manifest(fields))
}

func (p policy) get(ctx context.Context) (*criuv1.CheckpointRestoreOperator, error) {
	resource := &criuv1.CheckpointRestoreOperator{}
	return resource, cluster.Client.Get(ctx, client.ObjectKey(p), resource)
}

func (p policy) delete(ctx context.Context) {
	GinkgoHelper()
	Expect(cluster.Client.Delete(ctx, &criuv1.CheckpointRestoreOperator{ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name}})).To(Succeed())
}

// condition reads as "False Invalid: message", and is empty until the status describes the present generation.
func (p policy) condition(ctx context.Context, kind string) (string, error) {
	resource, err := p.get(ctx)
	condition := meta.FindStatusCondition(resource.Status.Conditions, kind)
	if condition == nil || resource.Status.ObservedGeneration != resource.Generation {
		return "", err
	}
	return fmt.Sprintf("%s %s: %s", condition.Status, condition.Reason, condition.Message), err
}

func (p policy) accepted(ctx context.Context) (string, error) {
	return p.condition(ctx, criuv1.ConditionAccepted)
}

func (p policy) ready(ctx context.Context) (string, error) {
	return p.condition(ctx, criuv1.ConditionReady)
}

func (p policy) nodes(ctx context.Context) ([]criuv1.NodeProblem, error) {
	resource, err := p.get(ctx)
	return resource.Status.Nodes, err
}

// events read as "Reason: message".
func (p policy) events(ctx context.Context) ([]string, error) {
	var list corev1api.EventList
	err := cluster.Client.List(ctx, &list, client.InNamespace(p.Namespace), client.MatchingFields{"involvedObject.name": p.Name})
	var events []string
	for _, event := range list.Items {
		events = append(events, event.Reason+": "+event.Message)
	}
	return events, err
}

const keepOne = "applyPoliciesImmediately: true, globalPolicy: {maxCheckpointsPerContainer: 1}"
