//go:build e2e

package e2e_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/velero-policies/velero-policies/test/harness"
)

var _ = DescribeTable("The Tiltfile refuses a cluster",
	func(ctx context.Context, name, server, want string) {
		dir := GinkgoT().TempDir()
		kubeconfig := filepath.Join(dir, "kubeconfig")
		Expect(clientcmd.WriteToFile(clientcmdapi.Config{
			Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server}},
			Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name}},
			CurrentContext: name,
		}, kubeconfig)).To(Succeed())

		cmd := exec.CommandContext(ctx, "tilt", "alpha", "tiltfile-result")
		cmd.Dir = harness.Root()
		// With the same folders, this Tilt would replace the kubeconfig that the running one gave the suite.
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "XDG_RUNTIME_DIR=" + dir, "KUBECONFIG=" + kubeconfig,
			"DOCKER_HOST=unix://" + filepath.Join(dir, "no-docker.sock"), "TILT_DISABLE_ANALYTICS=1"}
		_, err := combinedOutput(cmd)
		Expect(err).To(MatchError(ContainSubstring(`"%s" is not a local cluster%s`, name, want)))
		Expect(kubectl(ctx, "get", "nodes")).To(ContainSubstring(node.name))
	},
	Entry("that is neither kind nor k3d", "production", "https://127.0.0.1:1", ". Choose"),
	// The Tiltfile does not know this address for a local one, yet nothing sent there leaves the machine.
	Entry("that is only named like one", "kind-production", "https://127.0.0.2:1", ": its API server is at https://127.0.0.2:1"),
)
