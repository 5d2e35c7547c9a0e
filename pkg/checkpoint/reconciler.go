package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/sirupsen/logrus"
	corev1api "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/velero-policies/velero-policies/internal/checkpointowners"
)

const (
	// rescanEvery bounds how late a lost event, an expired archive or a deleted Pod is noticed.
	rescanEvery = time.Minute
	retryAfter  = 5 * time.Second
)

// everyOwnResource stands for all resources in Velero's namespace, which compete for folders and so are judged together.
var everyOwnResource = reconcile.Request{}

// reconciler has one worker, so its state needs no lock.
type reconciler struct {
	node   node
	log    logrus.FieldLogger
	cache  cache.Cache
	api    client.Client
	owners *checkpointowners.Cluster
	// folderChanged asks for everyOwnResource.
	folderChanged func()

	// sweepers are by path.
	sweepers map[string]*sweeper
	refusals once
}

// Reconcile returns no error, since the framework's back-off would grow far past the time between rescans.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var next time.Duration
	var err error
	if request == everyOwnResource {
		next, err = r.reconcileOwn(ctx)
	} else {
		err = r.refuseForeign(ctx, request.NamespacedName)
	}
	if err != nil {
		next = retryAfter
		if !apierrors.IsConflict(err) && ctx.Err() == nil {
			r.log.WithError(err).Warn("Checkpoint retention will try again")
		}
	}
	return reconcile.Result{RequeueAfter: next}, nil
}

func (r *reconciler) refuseForeign(ctx context.Context, key client.ObjectKey) error {
	foreign, err := getResource(ctx, r.cache, key)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	definition, err := getDefinition(ctx, r.cache)
	if err != nil {
		return err
	}
	if checkDefinition(definition) != nil {
		// The status would be dropped, and the resource may be another operator's.
		return nil //nolint:nilerr // reconcileOwn reports the CRD.
	}
	_, refusal := r.node.judge(foreign, nil)
	return foreign.saveStatus(ctx, r.api, withAcceptance(foreign, refusal, time.Now()))
}

func (r *reconciler) reconcileOwn(ctx context.Context) (next time.Duration, err error) {
	resources, err := listResources(ctx, r.cache, r.node.namespace)
	if err != nil {
		return 0, err
	}
	governed := sets.New[string]()
	defer r.stopSweepers(governed)
	defer r.refusals.endRound()

	definition, err := getDefinition(ctx, r.cache)
	if err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	if outdated := checkDefinition(definition); outdated != nil {
		r.reportOutdated(ctx, outdated, resources)
		return 0, nil
	}

	next = rescanEvery
	for _, res := range resources {
		order, refusal := r.node.judge(res, resources)
		if order != nil {
			governed.Insert(order.folder.Path())
		} else if r.refusals.isNew(string(res.GetUID()) + refusal.message) {
			r.log.WithFields(logrus.Fields{"resource": res.GetName(), "reason": refusal.message}).Warn("Not obeying a CheckpointRestoreOperator")
		}
		retry, failure := r.reconcileOne(ctx, res, order, refusal)
		if err = errors.Join(err, failure); retry {
			next = retryAfter
		}
	}
	return next, err
}

func (r *reconciler) reconcileOne(ctx context.Context, res *resource, order *order, refusal *problem) (retry bool, err error) {
	if err := res.saveStatus(ctx, r.api, withAcceptance(res, refusal, time.Now())); err != nil || !res.isAccepted() {
		return false, err
	}
	// What another node has accepted and this one refuses is this node's problem.
	result := outcome{problem: refusal}
	if order != nil {
		result = r.sweeperFor(order).sweep(ctx, res, order)
	}
	if result.err != nil {
		return true, result.err
	}
	return result.retry, res.saveStatus(ctx, r.api, withNode(res, r.node.name, result.problem, time.Now()))
}

func (r *reconciler) reportOutdated(ctx context.Context, outdated error, resources []*resource) {
	if r.refusals.isNew(outdated.Error()) {
		r.log.WithError(outdated).Error("Checkpoint retention is waiting for a newer CRD")
	}
	for _, res := range resources {
		if r.refusals.isNew(string(res.GetUID()) + outdated.Error()) {
			r.event(ctx, res, corev1api.EventTypeWarning, "OutdatedCRD", outdated.Error())
		}
	}
}

func (r *reconciler) sweeperFor(order *order) *sweeper {
	path := order.folder.Path()
	if r.sweepers[path] == nil {
		r.sweepers[path] = newSweeper(r, order.folder)
	}
	return r.sweepers[path]
}

func (r *reconciler) stopSweepers(except sets.Set[string]) {
	for path, s := range r.sweepers {
		if !except.Has(path) {
			s.stop()
			delete(r.sweepers, path)
		}
	}
}

// confirm asks the API server whether a resource still stands as it was read.
// The cache cannot tell: through an outage it keeps one that has been deleted.
func (r *reconciler) confirm(ctx context.Context, res *resource) error {
	definition, err := getDefinition(ctx, r.api)
	if err != nil {
		return err
	}
	if err := checkDefinition(definition); err != nil {
		return err
	}
	live, err := getResource(ctx, r.api, client.ObjectKeyFromObject(res))
	if err != nil {
		return err
	}
	if live.GetUID() != res.GetUID() || live.GetDeletionTimestamp() != nil || !live.isAccepted() ||
		!live.status.PolicyChangedAt.Equal(res.status.PolicyChangedAt) || !reflect.DeepEqual(live.Object["spec"], res.Object["spec"]) {
		return errors.New("it has changed")
	}
	return nil
}

// event does without a recorder, which would merge or drop the Events of a busy node.
func (r *reconciler) event(ctx context.Context, res *resource, kind, reason, message string) {
	now := metav1.Now()
	// A sweep that is cut short by a shutdown still reports what it deleted.
	if err := r.api.Create(context.WithoutCancel(ctx), &corev1api.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: res.GetNamespace(), GenerateName: ControllerName + "-"},
		InvolvedObject: corev1api.ObjectReference{
			APIVersion: res.GetAPIVersion(), Kind: res.GetKind(), Namespace: res.GetNamespace(), Name: res.GetName(), UID: res.GetUID(),
		},
		Type: kind, Reason: reason, Message: fmt.Sprintf("Node %s: %s", r.node.name, message),
		Source:         corev1api.EventSource{Component: ControllerName, Host: r.node.name},
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}); err != nil {
		r.log.WithError(err).WithField("event", message).Warn("Cannot record an Event")
	}
}
