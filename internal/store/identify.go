package store

import (
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/velero-policies/velero-policies/internal/retention"
)

// identify finds the container that a spec.dump describes.
//
// CRI-O copies a Pod's own annotations into the spec, so a tenant can add the
// other runtime's keys. An archive that names two owners is believed on neither.
func identify(specDump []byte) (retention.Owner, error) {
	var spec struct {
		Annotations map[string]string `json:"annotations"`
	}
	if err := json.Unmarshal(specDump, &spec); err != nil {
		return retention.Owner{}, fmt.Errorf("its %s is not a runtime spec: %w", specEntry, err)
	}
	var labels map[string]string
	if text := spec.Annotations["io.kubernetes.cri-o.Labels"]; text != "" {
		if err := json.Unmarshal([]byte(text), &labels); err != nil {
			return retention.Owner{}, fmt.Errorf("the labels in its %s cannot be read: %w", specEntry, err)
		}
	}

	var found retention.Owner
	for _, owner := range []retention.Owner{crioOwner(spec.Annotations), crioOwner(labels), containerdOwner(spec.Annotations)} {
		switch {
		case owner.Namespace == "" || owner.Pod == "" || owner.Container == "":
			continue
		case !isKubernetesName(owner):
			return retention.Owner{}, errors.New("its " + specEntry + " holds a name that Kubernetes does not allow")
		case found != retention.Owner{} && found != owner:
			return retention.Owner{}, fmt.Errorf("its %s names both %s and %s", specEntry, found, owner)
		}
		found = owner
	}
	if found == (retention.Owner{}) {
		return found, errors.New("its " + specEntry + " does not name a namespace, a Pod and a container")
	}
	return found, nil
}

func crioOwner(keys map[string]string) retention.Owner {
	return retention.Owner{
		Namespace: keys["io.kubernetes.pod.namespace"],
		Pod:       keys["io.kubernetes.pod.name"],
		Container: keys["io.kubernetes.container.name"],
	}
}

func containerdOwner(keys map[string]string) retention.Owner {
	return retention.Owner{
		Namespace: keys["io.kubernetes.cri.sandbox-namespace"],
		Pod:       keys["io.kubernetes.cri.sandbox-name"],
		Container: keys["io.kubernetes.cri.container-name"],
	}
}

// isKubernetesName matters because the API server would confirm that a Pod with an impossible name is gone.
func isKubernetesName(owner retention.Owner) bool {
	return len(validation.IsDNS1123Label(owner.Namespace)) == 0 &&
		len(validation.IsDNS1123Subdomain(owner.Pod)) == 0 &&
		len(validation.IsDNS1123Label(owner.Container)) == 0
}
