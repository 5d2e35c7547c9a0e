//go:build linux

// Command onenode starts a Kubernetes cluster of one real node, runs a command
// against it, and removes it again. It needs root, and no Docker.
//
// The node has its own network, mounts and processes. The command shares only
// the network, which leads nowhere else: it can download nothing.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

func main() {
	log.SetFlags(log.Ltime | log.Lmsgprefix)
	log.SetPrefix("onenode: ")
	if dir := os.Getenv(initVariable); dir != "" {
		if err := runInit(dir); err != nil {
			log.Fatal(err)
		}
		return
	}

	var images standIns
	flag.StringVar(&images.packer, "packer", "", "the `program` built from hack/image")
	flag.StringVar(&images.stockVelero, "stock", "", "stock Velero's `program`")
	flag.StringVar(&images.restoreHelper, "restore-helper", "", "Velero's restore helper `program`")
	logs := flag.String("logs", "", "the `folder` for the logs of the node and its Pods; it is emptied first")
	flag.Parse()
	if flag.NArg() == 0 || *logs == "" {
		log.Fatal("usage: onenode -packer P -stock P -restore-helper P -logs DIR COMMAND [ARG...]")
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, images, *logs, flag.Args())
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, images standIns, logs string, command []string) (err error) {
	if os.Geteuid() != 0 {
		return errors.New("the one-node cluster needs root; to use a kind or k3d cluster instead, pass KUBE_CONTEXT=NAME to make")
	}
	if err := checkPrograms(command[0]); err != nil {
		return err
	}

	box, err := newSandbox(logs)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.close()) }()

	log.Printf("starting; the logs are in %s", logs)
	if err := startNode(ctx, box, images); err != nil {
		return err
	}
	log.Print("the node is Ready")

	cmd := box.onNetwork(ctx, command...)
	cmd.Env = append(os.Environ(), clientEnvironment(box)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w; the logs of the node and its Pods are in %s", command[0], err, logs)
	}
	return nil
}

// clientEnvironment points every client at this cluster, and away from the user's own settings.
func clientEnvironment(box *sandbox) []string {
	return []string{
		"KUBECONFIG=" + box.path("kubeconfig"),
		"CONTAINERD_ADDRESS=" + box.path("containerd.sock"),
		"DOCKER_HOST=unix://" + box.path("no-docker.sock"),
		// Tilt keeps a copy of the kubeconfig in these, under a name that every Tilt shares.
		"TILT_DEV_DIR=" + box.path("tilt"),
		"XDG_RUNTIME_DIR=" + box.path("tilt"),
		"XDG_STATE_HOME=" + box.path("tilt"),
		"XDG_DATA_HOME=" + box.path("tilt"),
		"TILT_DISABLE_ANALYTICS=1",
		"NO_PROXY=*",
		"no_proxy=*",
	}
}

// checkPrograms names all that is missing at once, before anything is started.
func checkPrograms(command string) error {
	var missing []string
	for _, program := range []string{
		"nsenter", "ip", "busybox", "containerd", "ctr", "runc", cniDir + "/bridge",
		"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubeadm", "kubectl",
		"versitygw", "velero-plugin-for-aws", command,
	} {
		if _, err := exec.LookPath(program); err != nil {
			missing = append(missing, program)
		}
	}
	if missing != nil {
		return fmt.Errorf("these programs are missing: %q; on Debian, .ci/install-e2e installs them", missing)
	}
	return nil
}
