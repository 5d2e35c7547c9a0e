package jobrestore

import (
	jsonpatch "github.com/evanphx/json-patch/v5"
	batchv1api "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Item follows one object through Velero's restoreItem, which calls its
// methods in the order given here. Problems go to the Restorer's results.
type Item interface {
	// Result is "skipped", "updated" or "failed" if nothing is left to do for
	// the object, and "" if Velero is to go on with it.
	Result() string
	// Prepare changes obj between the item actions and the resource
	// modifiers. If it returns false, obj must not be created.
	Prepare(obj *unstructured.Unstructured) bool
	// Hold changes obj after the resource modifiers, in ways that the restore
	// later undoes. If it returns false, obj must not be created.
	Hold(obj *unstructured.Unstructured) bool
	// KnownAbsent reports that a cached copy of the object is out of date.
	KnownAbsent() bool
	// Exists is called when the cluster has the object already. It takes out
	// of obj what an update must not change.
	Exists(obj, live *unstructured.Unstructured) bool
	// OwnsStatus reports that Velero must not restore the object's status.
	OwnsStatus() bool
	// Created takes the steps that follow the object's creation.
	Created(live *unstructured.Unstructured)
	// IsCarrier reports that the object is a Pod with no workload to run hooks in.
	IsCarrier() bool
}

// ordinary is an object that is restored as in stock Velero.
type ordinary struct{}

func (ordinary) Result() string                              { return "" }
func (ordinary) Prepare(*unstructured.Unstructured) bool     { return true }
func (ordinary) Hold(*unstructured.Unstructured) bool        { return true }
func (ordinary) KnownAbsent() bool                           { return false }
func (ordinary) Exists(_, _ *unstructured.Unstructured) bool { return true }
func (ordinary) OwnsStatus() bool                            { return false }
func (ordinary) Created(*unstructured.Unstructured)          {}
func (ordinary) IsCarrier() bool                             { return false }

// settled is an object that Velero does not create.
type settled struct {
	ordinary
	result string
}

func (s settled) Result() string { return s.result }

// These have the words of Velero's list of restored items.
var (
	skipped = settled{result: "skipped"}
	updated = settled{result: "updated"}
	failed  = settled{result: "failed"}
)

func decode[T any](obj *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed)
}

// editJob runs change on the typed form of obj, and applies only the difference
// to obj, which may have fields that are newer than the types of this build.
func editJob(obj *unstructured.Unstructured, change func(*batchv1api.Job) error) error {
	job, err := decode[batchv1api.Job](obj)
	if err != nil {
		return err
	}
	before := client.MergeFrom(job.DeepCopy())
	if err := change(job); err != nil {
		return err
	}
	patch, err := before.Data(job)
	if err != nil {
		return err
	}
	text, err := obj.MarshalJSON()
	if err != nil {
		return err
	}
	if text, err = jsonpatch.MergePatch(text, patch); err != nil {
		return err
	}
	return obj.UnmarshalJSON(text)
}
