package jobrestore

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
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
