package store

import (
	"time"

	"github.com/fsnotify/fsnotify"
)

// Writing one archive raises thousands of events. They are reported as one
// change, once the folder is quiet or has been busy for long enough.
const (
	quietFor   = 300 * time.Millisecond
	longestLag = 10 * time.Second
)

// Watcher tells when a folder may have changed. It can miss a change, so scan on a timer too.
type Watcher struct {
	changed func()
	events  *fsnotify.Watcher
}

// NewWatcher returns a watcher that calls changed from a goroutine of its own.
func NewWatcher(changed func()) *Watcher { return &Watcher{changed: changed} }

// Follow watches the folder that is now at dir. Call it before each scan: a watch ends with its folder.
func (w *Watcher) Follow(dir string) error {
	if w.events == nil {
		events, err := fsnotify.NewWatcher()
		if err != nil {
			return err
		}
		w.events = events
		go relay(events, w.changed)
	}
	return w.events.Add(dir)
}

// Close ends the watch.
func (w *Watcher) Close() {
	if w.events != nil {
		_ = w.events.Close() // Nothing was written, so nothing can be lost.
	}
}

func relay(events *fsnotify.Watcher, changed func()) {
	var quiet, overdue <-chan time.Time
	for {
		open := true
		select {
		case _, open = <-events.Events:
		case _, open = <-events.Errors: // An error means that events were lost.
		case <-quiet:
			quiet, overdue = nil, nil
			changed()
			continue
		case <-overdue:
			overdue = nil
			changed()
			continue
		}
		if !open {
			return
		}
		quiet = time.After(quietFor)
		if overdue == nil {
			overdue = time.After(longestLag)
		}
	}
}
