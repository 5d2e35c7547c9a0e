//go:build linux

package main

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"text/template"
	"time"

	"k8s.io/client-go/tools/clientcmd"
)

const (
	// The Tiltfile knows the cluster by this name, which is also that of the context.
	nodeName = "onenode"
	nodeIP   = "10.244.0.1"
	// The API server holds the address of its own Service, so the node needs no kube-proxy.
	apiIP        = "10.96.0.1"
	cniDir       = "/usr/lib/cni"
	startTimeout = 10 * time.Minute
)

//go:embed config
var configFiles embed.FS

func startNode(ctx context.Context, box *sandbox, images standIns) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)

	if err := writeConfig(box); err != nil {
		return err
	}
	for _, command := range [][]string{
		{"ip", "-batch", box.path("network.ip")},
		{"kubeadm", "init", "phase", "certs", "all", "--config", box.path("kubeadm.yaml")},
		{"kubeadm", "init", "phase", "kubeconfig", "all", "--config", box.path("kubeadm.yaml"), "--kubeconfig-dir", box.dir},
	} {
		if _, err := box.run(ctx, command...); err != nil {
			return err
		}
	}
	if err := writeKubeconfig(box); err != nil {
		return err
	}

	kubectl := func(args ...string) []string {
		return append([]string{"kubectl", "--kubeconfig", box.path("kubeconfig")}, args...)
	}
	for _, daemon := range baseDaemons(box) {
		if err := box.start(abort, daemon...); err != nil {
			return err
		}
	}
	if err := images.load(ctx, box); err != nil {
		return err
	}
	if err := retry(ctx, box, kubectl("get", "--raw", "/readyz")...); err != nil {
		return err
	}
	// Logs and exec go from the API server to the kubelet.
	_, err := box.run(ctx, kubectl("create", "clusterrolebinding", "kubelet-api",
		"--clusterrole=system:kubelet-api-admin", "--user=kube-apiserver-kubelet-client")...)
	if err != nil {
		return err
	}
	for _, daemon := range clientDaemons(box) {
		if err := box.start(abort, daemon...); err != nil {
			return err
		}
	}
	if err := retry(ctx, box, kubectl("wait", "--for=condition=Ready", "node/"+nodeName)...); err != nil {
		return err
	}
	// No Pod is admitted until the controller manager has come this far.
	return retry(ctx, box, kubectl("get", "serviceaccount", "default")...)
}

func baseDaemons(box *sandbox) [][]string {
	pki := box.path("pki") + "/"
	return [][]string{
		{"containerd", "--config", box.path("containerd.toml")},
		{"etcd", "--data-dir", "/var/lib/etcd", "--unsafe-no-fsync"},
		{
			"kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--authorization-mode=Node,RBAC", "--allow-privileged",
			"--advertise-address=" + nodeIP, "--secure-port=443", "--service-cluster-ip-range=10.96.0.0/16",
			"--client-ca-file=" + pki + "ca.crt", "--tls-cert-file=" + pki + "apiserver.crt", "--tls-private-key-file=" + pki + "apiserver.key",
			"--service-account-issuer=https://kubernetes.default.svc",
			"--service-account-key-file=" + pki + "sa.pub", "--service-account-signing-key-file=" + pki + "sa.key",
			"--kubelet-client-certificate=" + pki + "apiserver-kubelet-client.crt", "--kubelet-client-key=" + pki + "apiserver-kubelet-client.key",
			"--kubelet-preferred-address-types=InternalIP",
		},
	}
}

// clientDaemons need the API server.
func clientDaemons(box *sandbox) [][]string {
	return [][]string{
		{
			"kube-controller-manager", "--kubeconfig=" + box.path("super-admin.conf"), "--leader-elect=false", "--secure-port=0",
			"--root-ca-file=" + box.path("pki/ca.crt"), "--service-account-private-key-file=" + box.path("pki/sa.key"),
			"--flex-volume-plugin-dir=/var/lib/volume-plugins",
		},
		{"kube-scheduler", "--kubeconfig=" + box.path("scheduler.conf"), "--leader-elect=false", "--secure-port=0"},
		{"kubelet", "--kubeconfig=" + box.path("kubelet.conf"), "--config=" + box.path("kubelet.yaml"), "--node-ip=" + nodeIP},
	}
}

// writeConfig fills in the templates of the config folder, and writes them to the sandbox's.
func writeConfig(box *sandbox) error {
	values := map[string]string{"Dir": box.dir, "NodeName": nodeName, "NodeIP": nodeIP, "APIIP": apiIP, "CNIDir": cniDir, "PauseImage": pauseImage}
	return fs.WalkDir(configFiles, "config", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := box.path(strings.TrimPrefix(path, "config"))
		if entry.IsDir() {
			return os.MkdirAll(target, 0o755)
		}
		file, err := template.ParseFS(configFiles, path)
		if err != nil {
			return err
		}
		var text bytes.Buffer
		if err := file.Option("missingkey=error").Execute(&text, values); err != nil {
			return err
		}
		return os.WriteFile(target, text.Bytes(), 0o644)
	})
}

// writeKubeconfig gives clients the administrator's identity, a known context name and a loopback address.
func writeKubeconfig(box *sandbox) error {
	config, err := clientcmd.LoadFromFile(box.path("super-admin.conf"))
	if err != nil {
		return err
	}
	admin := config.Contexts[config.CurrentContext]
	config.Clusters[admin.Cluster].Server = "https://127.0.0.1:443"
	delete(config.Contexts, config.CurrentContext)
	config.Contexts[nodeName], config.CurrentContext = admin, nodeName
	return clientcmd.WriteToFile(*config, box.path("kubeconfig"))
}

// retry runs a command inside until it succeeds.
func retry(ctx context.Context, box *sandbox, command ...string) error {
	for {
		_, err := box.run(ctx, command...)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.Join(fmt.Errorf("the node did not start: %w", context.Cause(ctx)), err)
		case <-time.After(time.Second):
		}
	}
}
