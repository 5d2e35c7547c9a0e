package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"github.com/vmware-tanzu/velero/pkg/cmd/cli/restore"
	"github.com/vmware-tanzu/velero/pkg/cmd/util/cacert"
	"github.com/vmware-tanzu/velero/pkg/cmd/util/downloadrequest"
	corev1api "k8s.io/api/core/v1"
	kbclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/velero-policies/velero-policies/internal/jobplan"
	"github.com/velero-policies/velero-policies/internal/jobpolicy"
	"github.com/velero-policies/velero-policies/pkg/policy"
)

type jobPlanOptions struct {
	*restore.CreateOptions
	backupFile, policyFile string
	timeout                time.Duration
	caCertFile             string
	insecureSkipTLSVerify  bool
}

func newJobPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan (--from-backup NAME | --from-file FILE)",
		Short: "Show what a restore would do with each Job",
		Long: `Show each Job's phase in a backup, the action that a restore with the same
flags would take, and the setting that chose it. Nothing is restored.

A Pod is listed where its Job is not part of the restore. The plan does not look
at the Jobs in the cluster: a restore leaves those that exist as they are.`,
		Example: `  # Preview a restore with a policy.
  velero job plan --from-backup nightly --resource-policy-configmap recovery

  # Preview with no cluster, from the file that "velero backup download" saves.
  velero job plan --from-file nightly-data.tar.gz --resource-policy-file recovery.yaml

  # Try a policy for one phase, in one namespace.
  velero job plan --from-backup nightly --include-namespaces billing --job-restore-policy completed=restore-finished`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}

	// These are the restore's own flags, so they are read in the same way.
	o := &jobPlanOptions{CreateOptions: restore.NewCreateOptions()}
	flags, restoreFlags := cmd.Flags(), pflag.NewFlagSet("", pflag.ContinueOnError)
	o.BindFlags(restoreFlags)
	for _, name := range []string{
		"from-backup", "annotations", restorePolicyFlag, "include-namespaces", "exclude-namespaces", "namespace-mappings",
		"include-resources", "exclude-resources", "selector", "or-selector",
	} {
		flag := restoreFlags.Lookup(name)
		flag.Usage = "As for velero restore create."
		flags.AddFlag(flag)
	}
	flags.Lookup("from-backup").Usage = "Backup to read from object storage."
	flags.StringVar(&o.backupFile, "from-file", "", "Backup archive to read, in place of --from-backup.")
	flags.StringVar(&o.policyFile, "resource-policy-file", "", "File that holds the resource policy, in place of a ConfigMap.")
	flags.DurationVar(&o.timeout, "timeout", 10*time.Minute, "How long to wait for the backup to download.")
	flags.StringVar(&o.caCertFile, "cacert", "", "Certificate bundle to verify the object store with, in place of the storage location's.")
	flags.BoolVar(&o.insecureSkipTLSVerify, "insecure-skip-tls-verify", false, "Do not verify the object store's certificate.")
	format := addJobOutputFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("resource-policy-file", restorePolicyFlag)
	completeFlag(cmd, "from-backup", completeNames(velerov1api.SchemeGroupVersion, "Backup"))

	runs(cmd, func(cmd *cobra.Command, _ []string) error {
		rows, err := o.plan(cmd)
		if err != nil {
			return err
		}
		header := []string{"NAMESPACE", "NAME", "PHASE", "ACTION", "REASON"}
		return printJobRows(cmd, format, rows, "The restore would select no Jobs.", header, func(row jobplan.Row) []string {
			if row.TargetNamespace != "" {
				row.Namespace += " -> " + row.TargetNamespace
			}
			if row.Kind == "Pod" {
				row.Name = "pod/" + row.Name
			}
			return []string{row.Namespace, row.Name, string(row.Phase), string(row.Action), row.Reason}
		})
	})
	addJobPolicyFlags(cmd)
	return cmd
}

func (o *jobPlanOptions) plan(cmd *cobra.Command) ([]jobplan.Row, error) {
	if (o.BackupName == "") == (o.backupFile == "") {
		return nil, errors.New("give one of --from-backup and --from-file")
	}
	sections, policyText, err := o.readPolicy(cmd)
	if err != nil {
		return nil, err
	}
	for _, warning := range sections.Warnings {
		cmd.PrintErrln("Warning:", warning)
	}
	decider, err := jobpolicy.NewDecider(sections.JobRules, o.Annotations.Data())
	if err != nil {
		return nil, err
	}

	backup, err := o.openBackup(cmd)
	if err != nil {
		return nil, err
	}
	defer backup.Close()
	rows, err := jobplan.Make(backup, &velerov1api.RestoreSpec{
		IncludedNamespaces: o.IncludeNamespaces,
		ExcludedNamespaces: o.ExcludeNamespaces,
		NamespaceMapping:   o.NamespaceMappings.Data(),
		IncludedResources:  o.IncludeResources,
		ExcludedResources:  o.ExcludeResources,
		LabelSelector:      o.Selector.LabelSelector,
		OrLabelSelectors:   o.OrSelector.OrLabelSelectors,
	}, policyText, decider)
	if err != nil {
		return nil, fmt.Errorf("planning from %q: %w", o.BackupName+o.backupFile, err)
	}
	return rows, nil
}

// readPolicy returns our sections of the policy, and its whole text.
func (o *jobPlanOptions) readPolicy(cmd *cobra.Command) (sections policy.Sections, text []byte, err error) {
	switch {
	case o.policyFile != "":
		text, err = readYAMLFile(cmd.InOrStdin(), o.policyFile)
	case o.ResourcePoliciesConfigMap != "":
		text, err = readPlanPolicyConfigMap(cmd, o.ResourcePoliciesConfigMap)
	default:
		return sections, nil, nil
	}
	if err != nil {
		return sections, nil, err
	}
	name := o.policyFile + o.ResourcePoliciesConfigMap
	if sections, err = policy.Read(text); err != nil {
		return sections, nil, fmt.Errorf("%q is not a valid policy:\n%w", name, err)
	}
	if !sections.Present() && len(sections.BackupOnly) > 0 {
		return sections, nil, fmt.Errorf("a restore refuses %q: it has no jobRestorePolicies, and %s is for backups", name, sections.BackupOnly[0])
	}
	return sections, text, nil
}

func readPlanPolicyConfigMap(cmd *cobra.Command, name string) ([]byte, error) {
	factory := factoryFor(cmd)
	c, err := factory.KubebuilderClient()
	if err != nil {
		return nil, err
	}
	configMap := &corev1api.ConfigMap{}
	if err := c.Get(cmd.Context(), kbclient.ObjectKey{Namespace: factory.Namespace(), Name: name}, configMap); err != nil {
		return nil, fmt.Errorf("reading the resource policy in namespace %s: %w", factory.Namespace(), err)
	}
	if _, configMap, err = policy.FromConfigMap(configMap); err != nil {
		return nil, err
	}
	return []byte(slices.Collect(maps.Values(configMap.Data))[0]), nil
}

// openBackup streams the archive, so a backup's Secrets never land on the disk.
func (o *jobPlanOptions) openBackup(cmd *cobra.Command) (io.ReadCloser, error) {
	if o.backupFile != "" {
		return os.Open(o.backupFile)
	}
	ctx, factory := cmd.Context(), factoryFor(cmd)
	c, err := factory.KubebuilderClient()
	if err != nil {
		return nil, err
	}
	backup := &velerov1api.Backup{}
	if err := c.Get(ctx, kbclient.ObjectKey{Namespace: factory.Namespace(), Name: o.BackupName}, backup); err != nil {
		return nil, err
	}
	locationCert, err := cacert.GetCACertFromBackup(ctx, c, backup.Namespace, backup)
	if err != nil {
		return nil, fmt.Errorf("reading the backup's storage location: %w", err)
	}
	reader, writer := io.Pipe()
	go func() {
		writer.CloseWithError(downloadrequest.StreamWithBSLCACert(ctx, c, backup.Namespace, backup.Name,
			velerov1api.DownloadTargetKindBackupContents, writer, o.timeout, o.insecureSkipTLSVerify, o.caCertFile, locationCert))
	}()
	return reader, nil
}
