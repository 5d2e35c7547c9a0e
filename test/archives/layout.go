package archives

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

const (
	pagesEntry  = "checkpoint/pages-1.img"
	rootfsEntry = "rootfs-diff.tar"
)

type entry struct {
	name string
	body []byte
}

// images are the files that CRIU writes for a container of one process.
const images = `cgroup.img core-1.img descriptors.json fdinfo-2.img files.img fs-1.img ids-1.img inventory.img
	ipcns-var-11.img mm-1.img mountpoints-13.img pagemap-1.img pages-1.img pstree.img seccomp.img timens-0.img utsns-12.img`

func (a Archive) entries() []entry {
	checkpoint := []entry{{name: "checkpoint/"}}
	for image := range strings.FieldsSeq(images) {
		e := entry{name: "checkpoint/" + image}
		if e.name != pagesEntry {
			e.body = []byte("CRIU image " + image)
		}
		checkpoint = append(checkpoint, e)
	}
	var (
		stats  = entry{"stats-dump", []byte("CRIU statistics")}
		log    = entry{"dump.log", []byte("(00.104211) Dumping finished successfully\n")}
		config = entry{"config.dump", toJSON(map[string]string{"name": a.Container, "runtime": "runc"})}
		spec   = entry{"spec.dump", toJSON(map[string]any{"ociVersion": "1.2.0", "hostname": a.Pod, "annotations": a.annotations()})}
		rootfs = entry{rootfsEntry, rootfsDiff()}
	)
	if a.Runtime == Containerd {
		return slices.Concat(checkpoint, []entry{
			config, {"container.log", []byte("listening\n")}, log, rootfs, spec, stats,
			{"status", []byte("{}")}, {"status.dump", []byte("{}")},
		})
	}
	return slices.Concat([]entry{stats, log}, checkpoint, []entry{config, spec, {"bind.mounts", []byte("[]")}, rootfs})
}

func (a Archive) annotations() map[string]string {
	if a.Runtime == Containerd {
		return map[string]string{
			"io.kubernetes.cri.container-type":    "container",
			"io.kubernetes.cri.sandbox-namespace": a.Namespace,
			"io.kubernetes.cri.sandbox-name":      a.Pod,
			"io.kubernetes.cri.container-name":    a.Container,
		}
	}
	annotations := map[string]string{
		"io.kubernetes.pod.namespace":  a.Namespace,
		"io.kubernetes.pod.name":       a.Pod,
		"io.kubernetes.container.name": a.Container,
	}
	labels := string(toJSON(annotations))
	if a.Runtime == CRIOLabels {
		clear(annotations)
	}
	annotations["io.container.manager"] = "cri-o"
	annotations["io.kubernetes.cri-o.Labels"] = labels
	return annotations
}

// rootfsDiff is a tar archive of its own, end marker included.
func rootfsDiff() []byte {
	var buffer bytes.Buffer
	writer := tar.NewWriter(&buffer)
	utilruntime.Must(writer.WriteHeader(&tar.Header{Name: "run/app.lock", Mode: 0o644}))
	utilruntime.Must(writer.Close())
	return buffer.Bytes()
}

func toJSON(value any) []byte {
	data, err := json.Marshal(value)
	utilruntime.Must(err)
	return data
}
