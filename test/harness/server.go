package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Image is what the server takes for its own image. Nothing pulls it.
const Image = "velero-policies:test"

// installation is what a server needs beside its CRDs. A restore reads the
// server's Deployment to learn its image, so there is one, with no replicas.
const installation = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: velero, labels: {component: velero}}
spec:
  replicas: 0
  selector: {matchLabels: {deploy: velero}}
  template:
    metadata: {labels: {deploy: velero}}
    spec:
      containers: [{name: velero, image: %q}]
---
apiVersion: v1
kind: Secret
metadata: {name: cloud-credentials}
stringData: {cloud: %q}
---
apiVersion: velero.io/v1
kind: BackupStorageLocation
metadata: {name: default}
spec:
  default: true
  provider: aws
  objectStorage: {bucket: %q}
  credential: {name: cloud-credentials, key: cloud}
  config: {region: us-east-1, s3ForcePathStyle: "true", s3Url: %q, checksumAlgorithm: ""}
`

func (c *Cluster) installVelero(ctx context.Context) error {
	if _, err := c.Velero(ctx, "install", "--crds-only"); err != nil {
		return err
	}
	if err := c.CreateNamespace(ctx, Namespace); err != nil {
		return err
	}
	if err := c.Apply(ctx, Namespace, fmt.Sprintf(installation, Image, c.Storage.credentials(), bucket, c.Storage.URL)); err != nil {
		return err
	}
	if err := os.Mkdir(c.path("plugins"), 0o700); err != nil {
		return err
	}
	const plugin = "velero-plugin-for-aws"
	return os.Symlink(Program(plugin), filepath.Join(c.path("plugins"), plugin))
}

// ServerOptions says how a Velero server differs from the usual one.
type ServerOptions struct {
	// Binary is Ours unless set.
	Binary string
	// Kubeconfig is the cluster's ServerKubeconfig unless set.
	Kubeconfig string
	Args, Env  []string
}

// Server is a running `velero server`.
type Server struct {
	*Process
	MetricsAddress, ProfilerAddress string
}

// StartServer kills the cluster's Velero server, if it has one, and starts
// another. It returns once that one answers and its storage is available.
func (c *Cluster) StartServer(ctx context.Context, options ServerOptions) (*Server, error) {
	if c.Server != nil {
		c.Server.Kill()
	}
	server := &Server{MetricsAddress: FreeAddress(), ProfilerAddress: FreeAddress()}
	binary := cmp.Or(options.Binary, Ours())
	args := []string{
		"server", "--plugin-dir", c.path("plugins"), "--metrics-address", server.MetricsAddress, "--profiler-address", server.ProfilerAddress,
	}
	if binary != Stock() {
		args = append(args, "--controller-metrics-address=0")
	}
	env := []string{"VELERO_NAMESPACE=" + Namespace, "KUBECONFIG=" + cmp.Or(options.Kubeconfig, c.ServerKubeconfig())}
	var err error
	if server.Process, err = c.StartProcess("velero", binary, append(args, options.Args...), append(env, options.Env...)...); err != nil {
		return nil, err
	}
	c.Server = server

	request := &velerov1api.ServerStatusRequest{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, GenerateName: "ready-"}}
	if err := c.Client.Create(ctx, request); err != nil {
		return nil, err
	}
	return server, server.WaitUntil(ctx, func(ctx context.Context) error {
		var location velerov1api.BackupStorageLocation
		if err := c.Client.Get(ctx, client.ObjectKeyFromObject(request), request); err != nil {
			return err
		}
		if err := c.Client.Get(ctx, client.ObjectKey{Namespace: Namespace, Name: "default"}, &location); err != nil {
			return err
		}
		if request.Status.Phase != velerov1api.ServerStatusRequestPhaseProcessed || location.Status.Phase != velerov1api.BackupStorageLocationPhaseAvailable {
			return fmt.Errorf("its status request is %q, and its storage %q %s", request.Status.Phase, location.Status.Phase, location.Status.Message)
		}
		return nil
	})
}
