package harness

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

const bucket = "backups"

// Storage is an S3 server over a plain folder.
type Storage struct {
	URL string
	// BucketDir holds the bucket's objects as files.
	BucketDir string

	accessKey, secretKey string
}

func (c *Cluster) startStorage(ctx context.Context) error {
	address := FreeAddress()
	c.Storage = &Storage{URL: "http://" + address, BucketDir: filepath.Join(c.path("s3"), bucket), accessKey: rand.Text(), secretKey: rand.Text()}
	// Object metadata goes in a folder, since not every file system has extended attributes.
	for _, dir := range []string{c.Storage.BucketDir, c.path("metadata")} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	process, err := c.StartProcess("versitygw", Program("versitygw"),
		[]string{"--port", address, "--quiet", "posix", "--sidecar", c.path("metadata"), c.path("s3")},
		"ROOT_ACCESS_KEY="+c.Storage.accessKey, "ROOT_SECRET_KEY="+c.Storage.secretKey)
	if err != nil {
		return err
	}
	return process.WaitUntil(ctx, func(ctx context.Context) error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return connection.Close()
	})
}

// credentials returns the keys in the format of an AWS credentials file.
func (s *Storage) credentials() string {
	return fmt.Sprintf("[default]\naws_access_key_id=%s\naws_secret_access_key=%s\n", s.accessKey, s.secretKey)
}
