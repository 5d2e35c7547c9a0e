package install

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	veleroflag "github.com/vmware-tanzu/velero/pkg/cmd/util/flag"
	appsv1api "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kbclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/config/crd"
)

// checkExistingWorkloads speaks up where Velero would report success and leave
// the user with something other than what was asked for.
func checkExistingWorkloads(cmd *cobra.Command, kube kbclient.Reader, resources *unstructured.UnstructuredList) error {
	apply := veleroflag.GetOptionalBoolFlag(cmd, "apply")

	wantedAgent, liveAgent, err := wantedAndLive[appsv1api.DaemonSet](cmd.Context(), kube, resources, nodeAgent)
	if err != nil {
		return err
	}
	if liveAgent != nil {
		switch wanted, live := retentionDir(wantedAgent), retentionDir(liveAgent); {
		case !apply && wanted != "" && wanted != live:
			return fmt.Errorf("the node agent in %s does not prune %s, and install leaves an existing one as it is: add --apply to update it", liveAgent.Namespace, wanted)
		case apply && wanted == "" && live != "":
			warn(cmd.ErrOrStderr(), "the node agent stops pruning %q, since --%s was not given.", live, retentionFlag)
		}
	}

	wantedServer, liveServer, err := wantedAndLive[appsv1api.Deployment](cmd.Context(), kube, resources, server)
	if err != nil {
		return err
	}
	if liveServer != nil && !apply && imageOf(liveServer) != imageOf(wantedServer) {
		warn(cmd.ErrOrStderr(), "the server in %s goes on running %q. Add --apply to switch it to %s.", liveServer.Namespace, imageOf(liveServer), imageOf(wantedServer))
	}
	return nil
}

func imageOf(deployment *appsv1api.Deployment) string {
	return deployment.Spec.Template.Spec.Containers[0].Image
}

// wantedAndLive returns a resource as the list has it and as the cluster has it.
// The second is nil if either lacks it.
func wantedAndLive[T any, P interface {
	*T
	kbclient.Object
}](ctx context.Context, kube kbclient.Reader, list *unstructured.UnstructuredList, r resource) (wanted, live P, err error) {
	if wanted, err = find[T](list, r); wanted == nil || err != nil {
		return nil, nil, err
	}
	live = new(T)
	err = kube.Get(ctx, kbclient.ObjectKeyFromObject(wanted), live)
	// Stock's install works for a user who may only create.
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return wanted, nil, nil
	} else if err != nil {
		return nil, nil, fmt.Errorf("looking for an existing %s %s: %w", r.kind, r.name, err)
	}
	return wanted, live, nil
}

// keepExistingCRD takes our CRD off the list if the cluster has one. That may
// be the CRIU operator's, and replacing it could break that operator.
func keepExistingCRD(cmd *cobra.Command, kube kbclient.Reader, resources *unstructured.UnstructuredList) error {
	definition := crd.CheckpointRestoreOperator()
	i := resource{definition.Kind, definition.Name}.index(resources)
	if i < 0 {
		return nil
	}
	if err := kube.Get(cmd.Context(), kbclient.ObjectKeyFromObject(definition), definition); apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("looking for an existing CRD %s: %w", definition.Name, err)
	}
	resources.Items = slices.Delete(resources.Items, i, i+1)

	kubectl := "kubectl"
	for _, flag := range [][2]string{{"kubeconfig", "kubeconfig"}, {"kubecontext", "context"}} {
		if value := veleroflag.GetOptionalStringFlag(cmd, flag[0]); value != "" {
			kubectl += fmt.Sprintf(" --%s %q", flag[1], value)
		}
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "The CRD %s exists, and is left as it is. To upgrade it, run:\n"+
		"  velero install --crds-only --%s --dry-run -o yaml | %s apply --server-side --force-conflicts -f -\n",
		definition.Name, retentionFlag, kubectl)
	return nil
}
