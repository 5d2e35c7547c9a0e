//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/velero-policies/velero-policies/test/e2e/publicimages"
)

const pauseImage = "onenode/pause:1"

// standIns takes the place of a registry: it packs local programs under the
// names of the public images, which any other cluster simply pulls.
type standIns struct {
	packer        string
	stockVelero   string
	restoreHelper string
}

type standIn struct {
	name       string
	programs   map[string]string // path in the image to the program on the host
	root       bool
	entrypoint []string
}

func (s standIns) list() []standIn {
	return []standIn{
		{name: pauseImage, programs: map[string]string{"bin/busybox": "busybox"}, entrypoint: []string{"/bin/sleep", "inf"}},
		{name: publicimages.Busybox, programs: map[string]string{"bin/busybox": "busybox"}, root: true},
		{name: publicimages.S3, programs: map[string]string{"versitygw": "versitygw"}, root: true, entrypoint: []string{"/versitygw"}},
		{
			name:       publicimages.AWSPlugin,
			programs:   map[string]string{"bin/busybox": "busybox", "velero-plugin-for-aws": "velero-plugin-for-aws"},
			entrypoint: []string{"/bin/cp", "/velero-plugin-for-aws", "/target/"},
		},
		{name: publicimages.StockVelero, programs: map[string]string{"velero": s.stockVelero, "velero-restore-helper": s.restoreHelper}},
	}
}

func (s standIns) load(ctx context.Context, box *sandbox) error {
	ctr := []string{"ctr", "--address", box.path("containerd.sock"), "--namespace", "k8s.io"}
	if err := retry(ctx, box, append(ctr, "version")...); err != nil {
		return err
	}
	for _, image := range s.list() {
		if err := s.pack(ctx, image, box.path("image"), box.path("image.tar")); err != nil {
			return fmt.Errorf("packing %s: %w", image.name, err)
		}
		if _, err := box.run(ctx, append(ctr, "images", "import", box.path("image.tar"))...); err != nil {
			return err
		}
	}
	return nil
}

func (s standIns) pack(ctx context.Context, image standIn, dir, out string) error {
	defer os.RemoveAll(dir)
	for path, program := range image.programs {
		if err := stage(ctx, program, filepath.Join(dir, path)); err != nil {
			return err
		}
	}

	args := []string{"-name", image.name, "-arch", runtime.GOARCH, "-dir", dir, "-out", out}
	if image.root {
		args = append(args, "-user", "0:0")
	}
	for _, word := range image.entrypoint {
		args = append(args, "-entrypoint", word)
	}
	if output, err := exec.CommandContext(ctx, s.packer, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// stage copies a program to target. Busybox also gets a link for each command that it can be.
func stage(ctx context.Context, program, target string) error {
	source, err := exec.LookPath(program)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(target, content, 0o755); err != nil || program != "busybox" {
		return err
	}

	applets, err := exec.CommandContext(ctx, source, "--list").Output()
	if err != nil {
		return err
	}
	for applet := range strings.FieldsSeq(string(applets)) {
		if err := os.Symlink("busybox", filepath.Join(filepath.Dir(target), applet)); err != nil && !os.IsExist(err) {
			return err
		}
	}
	return nil
}
