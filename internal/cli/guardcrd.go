package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"github.com/vmware-tanzu/velero/pkg/client"
	veleroflag "github.com/vmware-tanzu/velero/pkg/cmd/util/flag"
	"github.com/vmware-tanzu/velero/pkg/cmd/util/output"
	"github.com/vmware-tanzu/velero/pkg/util/logging"
	corev1api "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kbclient "sigs.k8s.io/controller-runtime/pkg/client"
)

var errOldRestoreCRD = errors.New("the cluster's Restore CRD lacks spec.resourcePolicy, so the API server would drop a restore's policy " +
	"without a word; upgrade the CRDs with `velero install --crds-only --apply`")

// guardAgainstOldCRD covers a Restore CRD older than the server, as a Helm chart may bring.
func guardAgainstOldCRD(root *cobra.Command) {
	for _, command := range createCommands(root, "restore") {
		before(command, refuseLostPolicy)
	}
	before(find(root, "server"), func(cmd *cobra.Command, _ []string) error {
		logger := logging.DefaultLogger(logrus.WarnLevel, cmd.Flag("log-format").Value.(*logging.FormatFlag).Parse())
		factory := factoryFor(cmd)
		// The server does not wait, and reports an API server that it cannot reach by itself.
		go func() {
			if err := checkRestoreCRD(cmd.Context(), factory); errors.Is(err, errOldRestoreCRD) {
				logger.Warn(err)
			}
		}()
		return nil
	})
}

func refuseLostPolicy(cmd *cobra.Command, _ []string) error {
	if output.GetOutputFlagValue(cmd) != "" || veleroflag.GetOptionalStringFlag(cmd, "resource-policies-configmap") == "" {
		return nil
	}
	err := checkRestoreCRD(cmd.Context(), factoryFor(cmd))
	if errors.Is(err, errOldRestoreCRD) {
		return fmt.Errorf("no restore was created: %w", err)
	} else if err != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "Warning: cannot tell whether the cluster's Restore CRD keeps spec.resourcePolicy: %v\n", err)
	}
	return nil
}

// checkRestoreCRD sees what a dry run makes of a policy. Unlike reading the CRD,
// that needs no right beyond creating a restore.
func checkRestoreCRD(ctx context.Context, factory client.Factory) error {
	kube, err := factory.KubebuilderClient()
	if err != nil {
		return err
	}
	restore := &velerov1api.Restore{
		ObjectMeta: metav1.ObjectMeta{Namespace: factory.Namespace(), GenerateName: "crd-check-"},
		Spec: velerov1api.RestoreSpec{
			BackupName:     "crd-check",
			ResourcePolicy: &corev1api.TypedLocalObjectReference{Kind: "configmap", Name: "crd-check"},
		},
	}
	if err := kube.Create(ctx, restore, kbclient.DryRunAll, kbclient.FieldValidation(metav1.FieldValidationIgnore)); err != nil {
		return err
	}
	if restore.Spec.ResourcePolicy == nil {
		return errOldRestoreCRD
	}
	return nil
}
