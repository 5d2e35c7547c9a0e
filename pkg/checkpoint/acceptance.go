package checkpoint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	corev1api "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/velero-policies/velero-policies/internal/checkpointmanifest"
	"github.com/velero-policies/velero-policies/internal/store"
	criuv1 "github.com/velero-policies/velero-policies/pkg/apis/criu/v1"
)

// The reasons of the Accepted condition.
const (
	reasonAccepted         = "Accepted"
	reasonWrongNamespace   = "WrongNamespace"
	reasonInvalid          = "Invalid"
	reasonConflict         = "Conflict"
	reasonDirectoryInUse   = "DirectoryInUse"
	reasonOutsideDirectory = "OutsideCheckpointDir"
)

// problem is why a resource is refused, or why a node cannot meet it.
type problem struct{ reason, message string }

func problemf(reason, format string, args ...any) *problem {
	const longest = 1000
	message := fmt.Sprintf(format, args...)
	if len(message) > longest {
		message = message[:longest] + "..."
	}
	return &problem{reason, strings.ToValidUTF8(message, "?")}
}

// node is what one controller knows of itself.
type node struct {
	name string
	// root is --checkpoint-dir, and namespace is Velero's.
	root, namespace string
}

// order is a resource that this node obeys.
type order struct {
	*checkpointmanifest.Resource
	folder *store.Folder
}

// judge returns either what a resource asks of this node, or why it is refused.
// Neighbors are the resources in Velero's namespace.
func (n node) judge(r *resource, neighbors []*resource) (*order, *problem) {
	if r.GetNamespace() != n.namespace {
		return nil, problemf(reasonWrongNamespace, "Only resources in Velero's namespace are obeyed: move this one to the namespace %q.", n.namespace)
	}
	const oneFolder = "The older resource %q governs the same folder: merge the two, or delete one."
	if first := firstFor(r, neighbors, directoryAsWritten); first != r {
		return nil, problemf(reasonConflict, oneFolder, first.GetName())
	}
	valid, problems := checkpointmanifest.Decode(r.Object)
	if len(problems) > 0 {
		return nil, problemf(reasonInvalid, "%v", problems[:min(len(problems), 20)].ToAggregate())
	}
	if lostDryRun(r) {
		return nil, problemf(reasonInvalid, "The resource was applied with dryRun: true, which an earlier CRD dropped: apply it again.")
	}
	folder, err := store.NewFolder(n.root, n.directory(r))
	if err != nil {
		return nil, problemf(reasonOutsideDirectory, "spec.checkpointDirectory: %v, the controller's --checkpoint-dir. Leave the field unset to govern that folder.", err)
	}
	if first := firstFor(r, neighbors, n.directory); first != r {
		return nil, problemf(reasonDirectoryInUse, oneFolder, first.GetName())
	}
	return &order{valid, folder}, nil
}

func directoryAsWritten(r *resource) string {
	dir, _, _ := unstructured.NestedString(r.Object, "spec", "checkpointDirectory")
	if dir == "" {
		return ""
	}
	return filepath.Clean(dir)
}

// directory lets one resource serve nodes whose kubelets have different root folders.
func (n node) directory(r *resource) string {
	if dir := directoryAsWritten(r); dir != "" {
		return dir
	}
	if _, err := store.NewFolder(n.root, criuv1.DefaultCheckpointDirectory); err == nil {
		return criuv1.DefaultCheckpointDirectory
	}
	return n.root
}

// firstFor returns the oldest resource for r's folder. It need not be valid: a
// slip in one resource must not hand its archives to another.
func firstFor(r *resource, neighbors []*resource, directory func(*resource) string) *resource {
	rivals := slices.DeleteFunc(slices.Clone(neighbors), func(other *resource) bool { return directory(other) != directory(r) })
	// Creation times are whole seconds. Within one, the resource that has been in force came first.
	newcomer := func(r *resource) int {
		if r.status.PolicyChangedAt == nil {
			return 1
		}
		return 0
	}
	return slices.MinFunc(append(rivals, r), func(a, b *resource) int {
		return cmp.Or(
			a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time),
			cmp.Compare(newcomer(a), newcomer(b)),
			cmp.Compare(a.GetName(), b.GetName()),
		)
	})
}

// lostDryRun spots a resource that was applied under a CRD without dryRun.
// Upgrading the CRD would otherwise turn that trial into real deletions.
func lostDryRun(r *resource) bool {
	var applied struct{ Spec struct{ DryRun bool } }
	_ = json.Unmarshal([]byte(r.GetAnnotations()[corev1api.LastAppliedConfigAnnotation]), &applied) // Only kubectl writes it.
	_, stored, _ := unstructured.NestedFieldNoCopy(r.Object, "spec", "dryRun")
	return applied.Spec.DryRun && !stored
}
