package watch

import (
	"context"
	"slices"
	"sync"

	"lvl/pkg/kv"
)

// An inbox carries requests from any goroutine to the one that watches.
type inbox struct {
	mutex    sync.Mutex
	requests []request
	failure  error // comes after the requests
	wake     context.CancelFunc
}

func (b *inbox) add(r request) {
	b.put(func() {
		if len(b.requests) == cap(b.requests) { // append's own small steps would copy thousands of requests five times
			b.requests = slices.Grow(b.requests, 2*len(b.requests))
		}
		b.requests = append(b.requests, r)
	})
}

func (b *inbox) fail(err error) { b.put(func() { b.failure = err }) }

// put makes a change to the inbox and ends a wait.
func (b *inbox) put(change func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	change()
	if b.wake != nil {
		b.wake()
		b.wake = nil
	}
}

func (b *inbox) take() (requests []request, failure error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	requests, b.requests = b.requests, nil
	return requests, b.failure
}

// wait returns once the store is past a version or the inbox holds something.
func (b *inbox) wait(ctx context.Context, store *kv.Store, version uint64) error {
	waiting, wake := context.WithCancel(ctx)
	defer wake()
	b.mutex.Lock()
	empty := len(b.requests) == 0 && b.failure == nil
	b.wake = wake
	b.mutex.Unlock()
	if empty {
		if err := store.Wait(waiting, version); waiting.Err() == nil {
			return err
		}
	}
	return context.Cause(ctx)
}
