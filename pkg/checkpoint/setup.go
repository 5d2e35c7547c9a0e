package checkpoint

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/bombsimon/logrusr/v3"
	"github.com/sirupsen/logrus"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
	corev1api "k8s.io/api/core/v1"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/velero-policies/velero-policies/internal/checkpointowners"
	criuv1 "github.com/velero-policies/velero-policies/pkg/apis/criu/v1"
)

// ControllerName is the controller's name in logs, Events and --disable-controllers.
const ControllerName = "checkpoint-retention"

// BindFlag adds --checkpoint-dir to a server's flags.
func BindFlag(flags *pflag.FlagSet, dir *string) {
	flags.StringVar(dir, "checkpoint-dir", *dir,
		"The folder of container checkpoint archives that CheckpointRestoreOperator resources govern. Without it, checkpoint retention is off.")
}

// Setup runs the controller for as long as mgr runs, unless dir is empty. It
// obeys the resources in namespace, and deletes only within dir.
//
// Whatever goes wrong later is logged and never returned to mgr, which would stop Velero.
func Setup(mgr manager.Manager, dir, namespace string, logger logrus.FieldLogger) error {
	if dir == "" {
		return nil
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	name, err := nodeName(dir)
	if err != nil {
		return err
	}
	r, err := newReconciler(mgr.GetConfig(), node{name: name, root: dir, namespace: namespace}, logger.WithField("controller", ControllerName))
	if err != nil {
		return err
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		if err := r.run(ctx); err != nil && ctx.Err() == nil {
			r.log.WithError(err).Error("Checkpoint retention has stopped")
		}
		return nil
	}))
}

// nodeName falls back on a name that tells two servers on one host apart.
func nodeName(dir string) (string, error) {
	if name := os.Getenv("NODE_NAME"); name != "" {
		return name, nil
	}
	host, err := os.Hostname()
	return host + ":" + dir, err
}

// newReconciler makes no request. It has a cache of its own, since the server's sees
// one namespace, and since the manager would wait for a kind that may never be served.
func newReconciler(config *rest.Config, node node, log logrus.FieldLogger) (r *reconciler, err error) {
	scheme := runtime.NewScheme()
	utilruntime.Must(corev1api.AddToScheme(scheme))
	utilruntime.Must(apiextv1.AddToScheme(scheme))
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(criuv1.SchemeGroupVersion.WithKind(criuv1.Kind), meta.RESTScopeNamespace)
	mapper.Add(corev1api.SchemeGroupVersion.WithKind("Event"), meta.RESTScopeNamespace)
	mapper.Add(apiextv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"), meta.RESTScopeRoot)

	r = &reconciler{node: node, log: log, sweepers: map[string]*sweeper{}}
	if r.cache, err = cache.New(config, cache.Options{Scheme: scheme, Mapper: mapper, ByObject: map[client.Object]cache.ByObject{
		&apiextv1.CustomResourceDefinition{}: {Field: fields.OneTermEqualSelector("metadata.name", definitionName)},
	}}); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.Timeout = 30 * time.Second
	if r.api, err = client.New(config, client.Options{Scheme: scheme, Mapper: mapper}); err != nil {
		return nil, err
	}
	r.owners, err = checkpointowners.NewCluster(config)
	return r, err
}

func (r *reconciler) run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.cache.Start(ctx) })
	group.Go(func() error {
		r.log.WithFields(logrus.Fields{"directory": r.node.root, "node": r.node.name}).Info("Starting checkpoint retention")
		if err := r.waitForDefinition(ctx); err != nil {
			return err
		}
		defer r.stopSweepers(nil)
		return r.control(ctx)
	})
	return group.Wait()
}

func (r *reconciler) control(ctx context.Context) error {
	c, err := controller.NewUnmanaged(ControllerName, controller.Options{
		Reconciler:         r,
		Logger:             logrusr.New(r.log),
		SkipNameValidation: ptr.To(true),
		// An API server that is away is waited for.
		CacheSyncTimeout: math.MaxInt64,
	})
	if err != nil {
		return err
	}
	toRequest := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		if namespace := object.GetNamespace(); namespace == "" || namespace == r.node.namespace {
			return []reconcile.Request{everyOwnResource}
		}
		return []reconcile.Request{{NamespacedName: client.ObjectKeyFromObject(object)}}
	})
	for _, events := range []source.Source{
		source.Kind[client.Object](r.cache, &apiextv1.CustomResourceDefinition{}, toRequest),
		source.Kind[client.Object](r.cache, newObject(), toRequest),
		source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			r.folderChanged = func() { queue.Add(everyOwnResource) }
			return nil
		}),
	} {
		if err := c.Watch(events); err != nil {
			return err
		}
	}
	return c.Start(ctx)
}
