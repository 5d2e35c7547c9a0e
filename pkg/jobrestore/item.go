package jobrestore

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Item follows one object through Velero's restoreItem, which calls its
// methods in the order given here. Problems go to the Restorer's results.
type Item interface {
	// Done reports that Velero has nothing to do for the object, and whether
	// that is because it is in the cluster and has just been updated.
	Done() (done, updated bool)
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

func (ordinary) Done() (done, updated bool)                  { return false, false }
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
	updated bool
}

func (s settled) Done() (done, updated bool) { return true, s.updated }

func decode[T any](obj *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed)
}

// edit runs change on the typed form of obj, and writes the result back.
func edit[T any](obj *unstructured.Unstructured, change func(*T) error) error {
	typed, err := decode[T](obj)
	if err != nil {
		return err
	}
	if err := change(typed); err != nil {
		return err
	}
	obj.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	return err
}
