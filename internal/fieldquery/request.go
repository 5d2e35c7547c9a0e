package fieldquery

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	kbclient "sigs.k8s.io/controller-runtime/pkg/client"
)

// listMetadata reads one page of a LIST that leaves out all but the objects' metadata.
func listMetadata(ctx context.Context, reader kbclient.Reader, resource metav1.APIResource, namespace string, options metav1.ListOptions) (*metav1.PartialObjectMetadataList, error) {
	page := &metav1.PartialObjectMetadataList{}
	page.SetGroupVersionKind(schema.GroupVersionKind{Group: resource.Group, Version: resource.Version, Kind: resource.Kind + "List"})
	return page, reader.List(ctx, page, &kbclient.ListOptions{Namespace: namespace, Limit: options.Limit, Continue: options.Continue, Raw: &options})
}

// persistently repeats a request that failed for a passing reason. A plan can
// make hundreds of requests where stock makes one, and one failure loses them all.
func persistently[T any](request func() (T, error)) (result T, err error) {
	backoff := wait.Backoff{Steps: 4, Duration: 200 * time.Millisecond, Factor: 3, Jitter: 0.1}
	err = retry.OnError(backoff, passing, func() error {
		result, err = request()
		return err
	})
	return result, err
}

func passing(err error) bool {
	return apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsInternalError(err) ||
		apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err) || utilnet.IsConnectionRefused(err)
}
