//go:build integration

package fields_test

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"github.com/vmware-tanzu/velero/pkg/util/results"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/test/harness"
)

const crds = "customresourcedefinitions.apiextensions.k8s.io"

var serial int

func unique(prefix string) string {
	serial++
	return fmt.Sprintf("%s-%d", prefix, serial)
}

// backup is a finished backup, read back from the API server and the bucket.
type backup struct{ *velerov1api.Backup }

// backUp runs `velero backup create` to its end, in whichever phase that is.
func backUp(ctx context.Context, flags ...string) backup {
	GinkgoHelper()
	name := unique("backup")
	Expect(cluster.Velero(ctx, append([]string{"backup", "create", name}, flags...)...)).Error().NotTo(HaveOccurred())
	return finished(ctx, name)
}

// complete is backUp for a backup that must end with no error.
func complete(ctx context.Context, flags ...string) backup {
	GinkgoHelper()
	b := backUp(ctx, flags...)
	b.mustBeComplete()
	return b
}

func finished(ctx context.Context, name string) backup {
	GinkgoHelper()
	b := backup{&velerov1api.Backup{}}
	Eventually(ctx, func() (velerov1api.BackupPhase, error) {
		err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: harness.Namespace, Name: name}, b.Backup)
		return b.Status.Phase, err
	}).WithTimeout(2 * time.Minute).Should(BeElementOf(velerov1api.BackupPhaseCompleted, velerov1api.BackupPhasePartiallyFailed,
		velerov1api.BackupPhaseFailed, velerov1api.BackupPhaseFailedValidation))
	return b
}

// withPolicy stores a policy file, and returns the flag that names it.
func withPolicy(ctx context.Context, text string) string {
	GinkgoHelper()
	name := unique("policy")
	Expect(cluster.CreatePolicy(ctx, name, text)).To(Succeed())
	return "--resource-policies-configmap=" + name
}

// withEntries is withPolicy for a file of these entries alone. The first is on line 3.
func withEntries(ctx context.Context, entries ...string) string {
	GinkgoHelper()
	return withPolicy(ctx, "version: v1\nfieldSelectorPolicies:\n- "+strings.Join(entries, "\n- ")+"\n")
}

func (b backup) mustBeComplete() {
	GinkgoHelper()
	Expect(b.Status.ValidationErrors).To(BeEmpty())
	Expect(b.messages("errors")).To(BeEmpty())
	Expect(b.Status.Phase).To(Equal(velerov1api.BackupPhaseCompleted))
}

// holds lists the backup's objects of one resource, as "namespace/name" or "name".
func (b backup) holds(resource string) []string {
	GinkgoHelper()
	all, err := cluster.BackupContents(b.Name)
	Expect(err).NotTo(HaveOccurred())
	var objects []string
	for _, object := range all {
		if rest, found := strings.CutPrefix(object, resource+"/"); found {
			objects = append(objects, rest)
		}
	}
	return objects
}

func (b backup) log() string { return string(b.file("logs")) }

// results returns the "warnings" or the "errors" that `velero backup describe` shows.
func (b backup) results(kind string) results.Result {
	GinkgoHelper()
	var all map[string]results.Result
	Expect(json.Unmarshal(b.file("results"), &all)).To(Succeed())
	return all[kind]
}

// messages is results as one list.
func (b backup) messages(kind string) []string {
	GinkgoHelper()
	result := b.results(kind)
	messages := slices.Concat(result.Velero, result.Cluster)
	for _, inNamespace := range result.Namespaces {
		messages = append(messages, inNamespace...)
	}
	return messages
}

func (b backup) file(kind string) []byte {
	GinkgoHelper()
	file, err := os.Open(filepath.Join(filepath.Dir(cluster.BackupFile(b.Name)), b.Name+"-"+kind+".gz"))
	Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	Expect(err).NotTo(HaveOccurred())
	text, err := io.ReadAll(unzipped)
	Expect(err).NotTo(HaveOccurred())
	return text
}
