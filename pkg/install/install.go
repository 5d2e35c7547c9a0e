// Package install is what this project adds to `velero install`: its own image
// in place of upstream's, checkpoint retention, and checks that run before
// anything is sent to the cluster.
package install

import (
	"errors"
	"fmt"
	"io"

	"github.com/distribution/reference"
	"github.com/spf13/cobra"
	"github.com/vmware-tanzu/velero/pkg/client"
	veleroflag "github.com/vmware-tanzu/velero/pkg/cmd/util/flag"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/velero-policies/velero-policies/internal/version"
)

const (
	retentionFlag = "use-checkpoint-retention"
	dirFlag       = "checkpoint-dir"
)

// BindFlags adds our flags to Velero's install command, and takes upstream's image out of its defaults.
func BindFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Bool(retentionFlag, false,
		"Prune container checkpoint archives: install the CheckpointRestoreOperator CRD, and a node agent that mounts the kubelet's checkpoint folder and tolerates every taint. Optional.")
	flags.String(dirFlag, "",
		"The folder on each node that holds checkpoint archives, if it is not \"checkpoints\" under --kubelet-root-dir. Optional.")

	image := flags.Lookup("image")
	image.DefValue = version.Image
	_ = image.Value.Set(version.Image) // any string will do
	image.Usage = "Image to use for the Velero and node agent pods, as built by \"make image\". Required, unless this CLI was built together with one."
}

// Complete checks the flags that concern us, and sets those that they imply.
// It comes before Velero's own validation.
func Complete(cmd *cobra.Command) error {
	retention := veleroflag.GetOptionalBoolFlag(cmd, retentionFlag)
	if cmd.Flags().Changed(dirFlag) && !retention {
		return fmt.Errorf("--%s needs --%s", dirFlag, retentionFlag)
	}
	if veleroflag.GetOptionalBoolFlag(cmd, "crds-only") {
		return nil
	}

	image := veleroflag.GetOptionalStringFlag(cmd, "image")
	if image == "" {
		return errors.New("--image is required, since upstream's image would ignore your policies: build one with `make image IMAGE=NAME:TAG PUSH=1`")
	}
	if _, err := reference.ParseNormalizedNamed(image); err != nil {
		return fmt.Errorf("--image %q is not an image's name: %w", image, err)
	}

	if !retention {
		return nil
	}
	if cmd.Flags().Changed("use-node-agent") && !veleroflag.GetOptionalBoolFlag(cmd, "use-node-agent") {
		return fmt.Errorf("--%s runs in the node agent, so it cannot go with --use-node-agent=false", retentionFlag)
	}
	return cmd.Flags().Set("use-node-agent", "true")
}

// Amend adds our part to the resources that Velero is about to print or send.
// Unless this is a dry run, it also compares them with the cluster. It changes
// no installation itself, so an error leaves nothing half made.
func Amend(cmd *cobra.Command, f client.Factory, resources *unstructured.UnstructuredList) error {
	if veleroflag.GetOptionalBoolFlag(cmd, retentionFlag) {
		if err := addRetention(cmd, resources); err != nil {
			return err
		}
	}
	if veleroflag.GetOptionalBoolFlag(cmd, "dry-run") {
		return nil
	}

	kube, err := f.KubebuilderClient()
	if err != nil {
		return err
	}
	if err := checkExistingWorkloads(cmd, kube, resources); err != nil {
		return err
	}
	// Without --wait, users may still be about to add a pull secret.
	if veleroflag.GetOptionalBoolFlag(cmd, "wait") {
		if err := checkImages(cmd, f, resources); err != nil {
			return err
		}
	}
	return keepExistingCRD(cmd, kube, resources)
}

// warn is given standard error, since standard output may be YAML.
func warn(w io.Writer, format string, args ...any) {
	fmt.Fprintf(w, "Warning: "+format+"\n", args...)
}
