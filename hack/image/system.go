package main

import (
	"archive/zip"
	"context"
	"encoding/pem"
	"fmt"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// The user has the name and home of upstream's, so that volumes mounted below that home still apply.
const (
	uid  = 1002
	gid  = 1000
	home = "home/cnb"
)

// systemImage holds what Velero and its plugins read from an operating system.
func systemImage(ctx context.Context, arch string) (v1.Image, error) {
	// Kopia keeps its configuration and cache below $HOME, which the runtime looks up in passwd.
	userHome := folder(home, 0o755)
	userHome.Uid, userHome.Gid = uid, gid
	passwd := fmt.Appendf(nil, "root:x:0:0::/root:/sbin/nologin\ncnb:x:%d:%d::/%s:/sbin/nologin\n", uid, gid, home)

	entries := []entry{
		folder("etc", 0o755),
		file("etc/passwd", 0o644, passwd),
		file("etc/group", 0o644, fmt.Appendf(nil, "root:x:0:\ncnb:x:%d:\n", gid)),
		folder("etc/ssl", 0o755),
		folder("etc/ssl/certs", 0o755),
		file("etc/ssl/certs/ca-certificates.crt", 0o644, rootCertificates()),
		folder("home", 0o755),
		userHome,
		folder("root", 0o700),
		folder("tmp", 0o1777),
		folder("usr", 0o755),
		folder("usr/share", 0o755),
	}
	zones, err := timeZones(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading Go's time zones: %w", err)
	}
	layer, err := layerOf(append(entries, zones...))
	if err != nil {
		return nil, err
	}

	img, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: arch,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			// The kubelet can check runAsNonRoot only against a number.
			User: fmt.Sprintf("%d:%d", uid, gid),
			Env:  []string{"PATH=/usr/local/bin:/usr/bin:/bin"},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(img, layer)
}

// rootCertificates are Mozilla's, from a pinned module: the build machine's own may hold private authorities.
func rootCertificates() []byte {
	var certificates []byte
	for root := range bundle.Roots() {
		// A PEM file cannot say that an authority is distrusted from some date on.
		if root.Constraint == nil {
			certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return certificates
}

// timeZones lets a Schedule say CRON_TZ=Europe/Oslo.
func timeZones(ctx context.Context) ([]entry, error) {
	goroot, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return nil, err
	}
	zones, err := zip.OpenReader(filepath.Join(strings.TrimSpace(string(goroot)), "lib", "time", "zoneinfo.zip"))
	if err != nil {
		return nil, err
	}
	defer zones.Close()

	var entries []entry
	err = fs.WalkDir(zones, ".", func(zone string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := path.Join("usr/share/zoneinfo", zone)
		if d.IsDir() {
			entries = append(entries, folder(target, 0o755))
			return nil
		}
		content, err := fs.ReadFile(zones, zone)
		entries = append(entries, file(target, 0o644, content))
		return err
	})
	return entries, err
}
