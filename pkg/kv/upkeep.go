package kv

import (
	"context"
	"time"
)

// upkeepEvery is the longest that a store with writers goes without upkeep.
const upkeepEvery = 10 * time.Minute

// upkeep expires keys and trims the feed. A writer runs it when the feed's alarm is due.
// It sweeps more timers than its commit has set, so that expired keys cannot pile up.
func (s *Store) upkeep(ctx context.Context, timersSet int) error {
	// The alarm is put off before the timers are read. A timer set in between
	// is then either seen by the sweep or lowers the new alarm.
	snooze := s.NewBatch()
	feed := snooze.edit(Feed)
	feed.wakeBy(s.now().Add(upkeepEvery))
	feed.replaceAlarm = true
	if _, err := s.commit(ctx, snooze); err != nil {
		return err
	}
	for more := true; more && timersSet >= 0; timersSet -= sweepLimit {
		var err error
		if more, err = s.sweep(ctx); err != nil {
			return err
		}
	}
	return s.trimFeed(ctx, (*Snapshot).outlivedUpTo)
}

// Compact removes expired keys and outlived changes, and returns their space.
func (s *Store) Compact(ctx context.Context) error {
	err := s.trimFeed(ctx, (*Snapshot).outlivedUpTo)
	for more := true; more && err == nil; {
		more, err = s.sweep(ctx)
	}
	if err != nil {
		return err
	}
	return s.engine.Compact(ctx)
}

// A Census counts what a store holds.
type Census struct{ Keys, Changes, OtherEntries uint64 }

// Check reads and verifies everything in the store.
func (s *Store) Check(ctx context.Context) (Census, error) {
	var census Census
	if err := s.engine.Check(ctx); err != nil {
		return census, err
	}
	err := s.Read(ctx, func(snapshot *Snapshot) (err error) {
		if census.Keys, err = count(ctx, snapshot.List(Selection{Recursive: true})); err != nil {
			return err
		}
		if _, err = count(ctx, snapshot.List(Selection{Sublevel: Meta})); err != nil {
			return err
		}
		return snapshot.checkStreams(ctx, &census)
	})
	return census, err
}

func (s *Snapshot) checkStreams(ctx context.Context, census *Census) error {
	names, err := s.Streams()
	if err != nil {
		return err
	}
	for _, name := range names {
		state, err := s.Stream(name)
		if err != nil {
			return err
		}
		var entries uint64
		if name == Feed {
			census.Changes, err = count(ctx, s.Changes(state.Head))
		} else {
			entries, err = count(ctx, s.Entries(name, state.Head))
		}
		if err != nil {
			return err
		}
		census.OtherEntries += entries
	}
	return nil
}

func count[T any](ctx context.Context, all func(func(T, error) bool)) (n uint64, err error) {
	for _, err := range all {
		if err != nil {
			return n, err
		}
		if n++; ctx.Err() != nil {
			return n, context.Cause(ctx)
		}
	}
	return n, nil
}
