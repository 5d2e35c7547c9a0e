// Package harness runs a real control plane, an S3 server and Velero as plain
// processes on loopback, for the demo, the integration tests and the benchmarks.
//
// There is no kubelet, so nothing runs in a Pod: SetPodPhase moves one along.
// Everything lives in one temporary folder, and no process sees the user's
// kubeconfig, home folder or cloud credentials.
package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Namespace is where Velero is installed.
const Namespace = "velero"

// Options says what Start leaves out or shares. The zero value gives everything.
type Options struct {
	// NoServer installs Velero's CRDs and storage location, but starts no server.
	NoServer bool
	// Bare starts the control plane alone, with nothing of Velero's in it.
	Bare bool
	// Storage is another cluster's S3 server, to use in place of a new one.
	Storage *Storage
	// Progress is told of each slow step.
	Progress func(step string)
}

// Cluster is a running control plane.
type Cluster struct {
	// Dir holds the cluster's data and each process's log.
	Dir string
	// Kubeconfig, Config and Client all give an administrator's access.
	Kubeconfig string
	Config     *rest.Config
	Client     client.WithWatch
	Storage    *Storage
	// Server is the Velero server that was started last.
	Server *Server

	processes []*Process
	apiServer *Process
	apiArgs   []string
}

// Start brings a cluster up. The caller must Stop it.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "velero-policies-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Dir: dir, Storage: options.Storage}
	for _, step := range []struct {
		name string
		skip bool
		run  func(context.Context) error
	}{
		{"Starting etcd, kube-apiserver and kube-controller-manager", false, c.startControlPlane},
		{"Starting the S3 server", options.Bare || options.Storage != nil, c.startStorage},
		{"Installing Velero's CRDs and storage location", options.Bare, c.installVelero},
		{"Starting the Velero server", options.Bare || options.NoServer, func(ctx context.Context) error {
			_, err := c.StartServer(ctx, ServerOptions{})
			return err
		}},
	} {
		if step.skip {
			continue
		}
		if options.Progress != nil {
			options.Progress(step.name)
		}
		if err := step.run(ctx); err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", step.name, err), c.Stop())
		}
	}
	return c, nil
}

// Stop ends every process that the cluster started, and removes its folder.
func (c *Cluster) Stop() error {
	for _, process := range slices.Backward(c.processes) {
		process.Kill()
	}
	return os.RemoveAll(c.Dir)
}

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }

// environment is all that a process inherits.
func (c *Cluster) environment() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + c.Dir,
		"TMPDIR=" + c.Dir,
		"KUBECONFIG=" + c.Kubeconfig,
		"AWS_EC2_METADATA_DISABLED=true",
	}
}
