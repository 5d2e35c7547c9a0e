// Command velero is Velero's CLI, server and node agent, with this project's additions.
package main

import (
	"os"
	"path/filepath"

	"github.com/vmware-tanzu/velero/pkg/buildinfo"
	velerocmd "github.com/vmware-tanzu/velero/pkg/cmd"
	"k8s.io/klog/v2"

	"github.com/velero-policies/velero-policies/internal/cli"
	"github.com/velero-policies/velero-policies/internal/version"
)

func main() {
	buildinfo.Version += version.Suffix

	err := cli.NewCommand(filepath.Base(os.Args[0])).Execute()
	klog.Flush()
	velerocmd.CheckError(err)
}
