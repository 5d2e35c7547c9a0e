//go:build integration

package jobs_test

import (
	"errors"
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	corev1api "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/velero-policies/velero-policies/test/harness"
)

const veleroNamespace namespace = harness.Namespace

func velero(args ...string) string {
	GinkgoHelper()
	return must(cluster.Velero(ctx, args...))
}

// veleroFails runs a command that must exit 1, and returns what it printed.
func veleroFails(args ...string) string {
	GinkgoHelper()
	out, err := cluster.Velero(ctx, args...)
	var exit *exec.ExitError
	Expect(errors.As(err, &exit)).To(BeTrue(), "it succeeded:\n%s", out)
	Expect(exit.ExitCode()).To(Equal(1), out)
	return out
}

func newPolicy(text string) string {
	GinkgoHelper()
	name := unique("policy")
	Expect(cluster.CreatePolicy(ctx, name, text)).To(Succeed())
	return name
}

// backup is a completed backup of one namespace.
type backup struct {
	name   string
	source namespace
}

func (n namespace) backUp(flags ...string) backup {
	GinkgoHelper()
	b := backup{name: unique("backup"), source: n}
	done := must(cluster.Backup(ctx, b.name, append(flags, "--include-namespaces", string(n))...))
	Expect(done.Status.Phase).To(Equal(velerov1api.BackupPhaseCompleted), "%+v", done.Status)
	return b
}

// restore is a restore, with the namespace that it writes to.
type restore struct {
	name string
	namespace
}

func newTarget() namespace {
	GinkgoHelper()
	n := newNamespace("restored")
	Expect(cluster.Client.Create(ctx, &corev1api.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: string(n), Name: "late"}})).To(Succeed())
	return n
}

// restore restores into a new namespace, and expects that to complete.
func (b backup) restore(flags ...string) restore {
	GinkgoHelper()
	return b.start(newTarget(), flags...).completes()
}

func (b backup) start(target namespace, flags ...string) restore {
	GinkgoHelper()
	r := restore{name: unique("restore"), namespace: target}
	velero(append(b.args(r), flags...)...)
	return r
}

func (b backup) args(r restore) []string {
	args := []string{"restore", "create", r.name, "--from-backup", b.name}
	if r.namespace != b.source {
		args = append(args, "--namespace-mappings", string(b.source+":"+r.namespace))
	}
	return args
}

func (r restore) status() velerov1api.RestoreStatus {
	GinkgoHelper()
	object := &velerov1api.Restore{}
	Expect(cluster.Client.Get(ctx, veleroNamespace.key(r.name), object)).To(Succeed())
	return object.Status
}

func (r restore) ends(phase velerov1api.RestorePhase) restore {
	GinkgoHelper()
	Eventually(r.status).Should(HaveField("Phase", BeElementOf(velerov1api.RestorePhaseCompleted, velerov1api.RestorePhasePartiallyFailed,
		velerov1api.RestorePhaseFailed, velerov1api.RestorePhaseFailedValidation)))
	Expect(r.status().Phase).To(Equal(phase), r.describe)
	return r
}

func (r restore) completes() restore {
	GinkgoHelper()
	return r.ends(velerov1api.RestorePhaseCompleted)
}

func (r restore) describe() string { return velero("restore", "describe", r.name, "--details") }

func (r restore) logs() string { return velero("restore", "logs", r.name) }

// named returns a Job's name as the CLI takes it.
func (n namespace) named(job string) string { return string(n) + "/" + job }
