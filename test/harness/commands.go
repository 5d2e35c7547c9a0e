package harness

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Command prepares a program that can reach this cluster and no other. It runs in Dir.
func (c *Cluster) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = c.Dir, c.environment()
	return cmd
}

// Velero runs our CLI, and returns all that it prints. An error holds that text too.
func (c *Cluster) Velero(ctx context.Context, args ...string) (string, error) {
	out, err := c.Command(ctx, Ours(), args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("velero %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return string(out), err
}

// Backup runs `velero backup create NAME --wait` with flags, and returns the
// Backup in whichever phase it ended.
func (c *Cluster) Backup(ctx context.Context, name string, flags ...string) (*velerov1api.Backup, error) {
	backup := &velerov1api.Backup{}
	return backup, c.createAndWait(ctx, "backup", name, flags, backup)
}

// Restore runs `velero restore create NAME --from-backup BACKUP --wait` with
// flags, and returns the Restore in whichever phase it ended.
func (c *Cluster) Restore(ctx context.Context, name, backup string, flags ...string) (*velerov1api.Restore, error) {
	restore := &velerov1api.Restore{}
	return restore, c.createAndWait(ctx, "restore", name, append([]string{"--from-backup", backup}, flags...), restore)
}

func (c *Cluster) createAndWait(ctx context.Context, noun, name string, flags []string, result client.Object) error {
	if _, err := c.Velero(ctx, append([]string{noun, "create", name, "--wait"}, flags...)...); err != nil {
		return err
	}
	return c.Client.Get(ctx, client.ObjectKey{Namespace: Namespace, Name: name}, result)
}

// BackupFile returns the path of a backup's archive in the S3 server's folder.
func (c *Cluster) BackupFile(name string) string {
	return filepath.Join(c.Storage.BucketDir, "backups", name, name+".tar.gz")
}

// BackupContents lists the objects in a stored backup, sorted, as
// "secrets/shop/tls" or, without a namespace, "persistentvolumes/data".
func (c *Cluster) BackupContents(name string) ([]string, error) {
	compressed, err := os.ReadFile(c.BackupFile(name))
	if err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	var objects []string
	for archive := tar.NewReader(unzipped); ; {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			slices.Sort(objects)
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		// Each object is also stored under its API version, which this passes over.
		parts := strings.Split(strings.TrimSuffix(entry.Name, ".json"), "/")
		if len(parts) > 3 && (parts[2] == velerov1api.NamespaceScopedDir || parts[2] == velerov1api.ClusterScopedDir) {
			objects = append(objects, parts[1]+"/"+strings.Join(parts[3:], "/"))
		}
	}
}
