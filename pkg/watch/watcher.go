package watch

import (
	"context"
	"errors"
	"iter"

	"lvl/pkg/kv"
)

// Options say where a [Watcher] looks and when it starts and ends.
type Options struct {
	// Sublevel is the one to watch. Recursive adds those below it.
	Sublevel  kv.Path
	Recursive bool
	// Initial gives every subscription a backfill of all its keys.
	Initial bool
	// Since, if set, first replays the changes numbered above it to the
	// subscriptions made before the watch starts. Their backfill leaves out
	// the keys that the replay covers.
	Since *uint64
	// Once ends the watch when it has caught up.
	Once bool
	// MapKey, if set, rewrites each key, bound and prefix of a subscription.
	// Events carry keys as they are stored.
	MapKey func(key []byte) []byte
}

// A Kind says what an [Event] reports.
type Kind int

const (
	// Update is a change that matches a subscription.
	Update Kind = iota
	// Backfill is a key that was stored when its subscription took effect, as a put without a Seq.
	Backfill
	// Ready says that the next request in line has taken effect and that its backfill is complete.
	Ready
	// CaughtUp says that there is nothing more for now. It is the time to flush.
	CaughtUp
)

// An Event is one step of a watch. Its bytes are valid until the next; see [kv.Change.Clone].
type Event struct {
	Kind      Kind
	kv.Change // of an Update or a Backfill
}

// A Watcher is a set of subscriptions to a store. Any goroutine may change the
// set at any time, and one goroutine watches it, once.
type Watcher struct {
	store   *kv.Store
	options Options
	inbox   inbox
}

// New returns a watcher with no subscriptions.
func New(store *kv.Store, options Options) *Watcher { return &Watcher{store: store, options: options} }

// Subscribe asks for a subscription. It is in effect from its [Ready] event on.
func (w *Watcher) Subscribe(s Subscription) error { return w.ask(s, false) }

// Unsubscribe asks to drop one subscription to the same keys as s, if there is one. It too gets a [Ready] event.
func (w *Watcher) Unsubscribe(s Subscription) error { return w.ask(s, true) }

func (w *Watcher) ask(s Subscription, remove bool) error {
	request, err := w.resolve(s)
	if err != nil {
		return err
	}
	if remove {
		request.remove, request.backfill = true, nil
	}
	w.inbox.add(request)
	return nil
}

// Events watches. Unless [Options.Once] is set or the caller leaves the loop,
// it ends with an error, which is the context's cause once that is done.
func (w *Watcher) Events(ctx context.Context) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		c := cursor{Watcher: w, yield: yield}
		if err := c.run(ctx); err != nil && !errors.Is(err, errLeft) {
			yield(Event{}, err)
		}
	}
}

// Changes is [Watcher.Events] with only the updates and the backfill.
func (w *Watcher) Changes(ctx context.Context) iter.Seq2[kv.Change, error] {
	return func(yield func(kv.Change, error) bool) {
		for event, err := range w.Events(ctx) {
			if (err != nil || event.Kind == Update || event.Kind == Backfill) && !yield(event.Change, err) {
				return
			}
		}
	}
}
