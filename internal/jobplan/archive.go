package jobplan

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	velerov1api "github.com/vmware-tanzu/velero/pkg/apis/velero/v1"
)

// maxObjectSize is far above what an API server stores.
const maxObjectSize = 16 << 20

// entry is one namespaced object in a backup.
type entry struct {
	resource, namespace string
	header              *tar.Header
	content             io.Reader
}

func (e entry) decode(into any) error {
	if e.header.Size > maxObjectSize {
		return fmt.Errorf("%q is over the limit of %d MiB for one object", e.header.Name, maxObjectSize>>20)
	}
	if err := json.NewDecoder(e.content).Decode(into); err != nil {
		return fmt.Errorf("the backup is damaged: %q: %w", e.header.Name, err)
	}
	return nil
}

// walk streams a backup's archive past visit. It writes nothing to disk.
func walk(backup io.Reader, visit func(entry) error) error {
	unzipped, err := gzip.NewReader(backup)
	if errors.Is(err, gzip.ErrHeader) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return notABackup("it is not gzip-compressed")
	} else if err != nil {
		return err
	}

	isBackup := false
	for archive, first := tar.NewReader(unzipped), true; ; first = false {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && first {
			return notABackup("it holds no tar archive")
		} else if err != nil {
			return fmt.Errorf("the backup is damaged or cut short: %w", err)
		}

		name := path.Clean(header.Name)
		parts := strings.Split(name, "/")
		isBackup = isBackup || name == velerov1api.MetadataDir+"/version"
		// Each object is there a second time, one folder deeper, under its API version.
		if len(parts) == 5 && parts[0] == velerov1api.ResourcesDir && parts[2] == velerov1api.NamespaceScopedDir && header.Typeflag == tar.TypeReg {
			if err := visit(entry{resource: parts[1], namespace: parts[3], header: header, content: archive}); err != nil {
				return err
			}
		}
	}
	// gzip checks its sum at the very end, which the tar reader stops short of.
	if _, err := io.Copy(io.Discard, unzipped); err != nil { //nolint:gosec // Nothing is kept.
		return fmt.Errorf("the backup is damaged or cut short: %w", err)
	}
	if !isBackup {
		return notABackup("its archive has no metadata/version")
	}
	return nil
}

func notABackup(cause string) error {
	return fmt.Errorf("not a Velero backup: %s; `velero backup download` saves one", cause)
}
