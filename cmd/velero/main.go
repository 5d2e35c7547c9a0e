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
	"github.com/velero-policies/velero-policies/pkg/policy"
)

func main() {
	// A plain `go build` of a fresh clone gives stock Velero, which would run every restored Job.
	if !policy.Patched() {
		velerocmd.Exit("This binary was built without the patches to Velero. Build it with `make build`.")
	}
	buildinfo.Version += version.Suffix

	err := cli.NewCommand(filepath.Base(os.Args[0])).Execute()
	klog.Flush()
	velerocmd.CheckError(err)
}
