// Package checkpointowners asks a cluster which owners of checkpoint archives are gone.
package checkpointowners

import (
	"context"
	"fmt"
	"time"

	corev1api "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/velero-policies/velero-policies/internal/retention"
)

// Cluster asks the API server itself: a cache that lags would take a new Pod for a deleted one.
type Cluster struct {
	client metadata.Interface
}

// NewCluster makes no request.
func NewCluster(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst, config.Timeout = 50, 100, 30*time.Second
	client, err := metadata.NewForConfig(config)
	return &Cluster{client: client}, err
}

// Decide applies the policies, asking only about the owners that matter. With an
// error, it returns the plan that takes every owner to exist.
func (c *Cluster) Decide(ctx context.Context, archives []retention.Archive, policies *retention.Policies, now time.Time) (retention.Plan, error) {
	plan := retention.Decide(archives, policies, nil, now)
	gone := sets.New[retention.Owner]()
	for _, owner := range plan.Unsure {
		// A 404 that is not the API server's own, such as a proxy's, confirms nothing.
		if err := c.get(ctx, owner); apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) {
			gone.Insert(owner)
		} else if err != nil {
			return plan, fmt.Errorf("cannot tell whether %s exists: %w", owner, err)
		}
	}
	if len(gone) == 0 {
		return plan, nil
	}
	return retention.Decide(archives, policies, gone, now), nil
}

func (c *Cluster) get(ctx context.Context, owner retention.Owner) (err error) {
	core := corev1api.SchemeGroupVersion
	if owner.Pod == "" {
		_, err = c.client.Resource(core.WithResource("namespaces")).Get(ctx, owner.Namespace, metav1.GetOptions{})
	} else {
		_, err = c.client.Resource(core.WithResource("pods")).Namespace(owner.Namespace).Get(ctx, owner.Pod, metav1.GetOptions{})
	}
	return err
}
