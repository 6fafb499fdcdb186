package squirrel

import (
	"cmp"
	"context"
	"errors"
	"time"

	"lvl/pkg/kv"
	"lvl/pkg/sink"
)

// passTime is how long a drain reads from one snapshot. An old snapshot would
// keep the space of what is already delivered, or outlive a server's patience.
const passTime = 250 * time.Millisecond

// DrainOptions adjust a drain. With the zero value it delivers the records that
// wait when it starts, and returns.
type DrainOptions struct {
	Limits
	// FullOnly leaves the records that do not fill a chunk.
	FullOnly bool
	// Follow goes on until Max is reached or the context stops (see [sink.WithStop]) or ends.
	Follow bool
	// FlushAfter is how long a record waits, under Follow, for its chunk to fill.
	FlushAfter time.Duration
	// Progress, if set, is called whenever the report changes.
	Progress func(Report)
}

// A Report counts what a drain did. It is valid after an error too.
type Report struct {
	Delivered, Parked uint64
	// Waiting is how many records were left when the drain last looked.
	Waiting uint64
}

// An outlet takes a drain's chunks, and acknowledges what it has delivered.
type outlet interface {
	send(context.Context, *drain, *chunk) error
	// settle acknowledges whatever send left for later.
	settle(context.Context, *drain) error
}

// A drain works in rounds. Each has a goal among the records that waited at its
// start, and meets it in passes, each over one snapshot.
type drain struct {
	DrainOptions
	Report
	queue  *Queue
	outlet outlet
	chunk  chunk

	goal    uint64 // records that this round has yet to acknowledge
	through uint64 // the last entry that it may take
	begun   bool   // whether it has acknowledged any

	state   *state // of this pass
	version uint64
	flushAt time.Time // when a short chunk is due; zero if none is held back
}

func (q *Queue) drain(ctx context.Context, outlet outlet, options DrainOptions) (Report, error) {
	ctx, release, err := q.store.Claim(ctx, q.stream)
	if err != nil {
		return Report{}, err
	}
	defer release()
	d := &drain{DrainOptions: options, queue: q, outlet: outlet}
	for overtaken := false; ; {
		if sink.Stopped(ctx) {
			return d.Report, sink.ErrStopped
		}
		idle := false
		err := q.read(ctx, func(state *state) (err error) {
			d.state, d.version, d.Waiting = state, state.snapshot.Version(), state.len()
			if d.Follow && overtaken || d.goal == 0 && !overtaken {
				d.through = state.tail
			}
			if state.tail = d.through; d.goal == 0 || overtaken {
				err = d.startRound()
				idle = d.goal == 0
			}
			return cmp.Or(err, d.pass(ctx))
		})
		switch overtaken = errors.Is(err, kv.ErrCondition); {
		case overtaken: // a clear or a rewind came first, so look again
		case err != nil:
			return d.Report, err
		case d.goal == 0 && (!d.Follow || d.reachedMax(0)):
			return d.Report, nil
		case idle:
			if err := d.wait(ctx); err != nil {
				return d.Report, err
			}
		}
	}
}

func (d *drain) reachedMax(more uint64) bool { return d.Max > 0 && d.Delivered+d.Parked+more >= d.Max }

func (d *drain) startRound() error {
	d.goal, d.begun = d.allow(d.state.len(), d.Delivered+d.Parked), false
	full, flushAt := d.goal-d.goal%d.Limits.chunk(), d.flushAt
	d.flushAt = time.Time{}
	switch {
	case d.FullOnly:
		d.goal = full
	case !d.Follow || d.goal == 0 || d.reachedMax(d.goal):
	case full > 0:
		d.goal = full
	default:
		oldest, err := d.state.oldest()
		if flushAt.IsZero() {
			// The record's time may come from a clock that is ahead of ours.
			flushAt = time.Now().Add(d.FlushAfter - max(d.queue.store.Now().Sub(time.UnixMicro(oldest)), 0))
		}
		if err != nil || time.Now().Before(flushAt) {
			d.goal, d.flushAt = 0, flushAt
		}
		return err
	}
	return nil
}

func (d *drain) pass(ctx context.Context) error {
	d.progress()
	if d.goal = min(d.goal, d.state.len()); d.goal == 0 {
		return d.queue.store.Update(ctx, d.save) // what is kept may have expired
	}
	var sendErr error
	end := time.Now().Add(passTime)
	readErr := d.chunk.fill(d.state, d.goal, d.Limits.chunk(), func() bool {
		sendErr = d.outlet.send(ctx, d, &d.chunk)
		return sendErr == nil && !sink.Stopped(ctx) && time.Now().Before(end)
	})
	return cmp.Or(d.outlet.settle(ctx, d), sendErr, readErr)
}

// A receipt is a run of records that an outlet is done with.
type receipt struct {
	span
	count uint64
	keep  bool                  // for a rewind
	park  func(*kv.Batch) error // if set, they were not delivered and go elsewhere
}

// acknowledge removes records from the queue. Unless it parks them it appends nothing, so it works on a full disk.
func (d *drain) acknowledge(ctx context.Context, done receipt) error {
	if !d.begun {
		d.state.latest = done.after
	}
	done.drained = uint64(d.queue.store.Now().UnixMicro())
	d.state.remove(done.span, done.keep)
	err := d.queue.store.Update(ctx, func(batch *kv.Batch) error {
		if done.park != nil {
			if err := done.park(batch); err != nil {
				return err
			}
		}
		return d.save(batch)
	})
	if err != nil {
		return err
	}
	if done.park != nil {
		d.Parked += done.count
	} else {
		d.Delivered += done.count
	}
	d.begun, d.goal, d.Waiting = true, d.goal-done.count, d.Waiting-done.count
	d.progress()
	return nil
}

func (d *drain) save(batch *kv.Batch) error {
	d.state.expire(d.queue.store.Now())
	return d.state.save(batch)
}

func (d *drain) progress() {
	if d.Progress != nil {
		d.Progress(d.Report)
	}
}

// wait returns after the next commit, or when a short chunk is due.
func (d *drain) wait(ctx context.Context) error {
	ctx, cancel := sink.UntilStop(ctx)
	defer cancel()
	waiting := ctx
	if !d.flushAt.IsZero() {
		waiting, cancel = context.WithDeadline(ctx, d.flushAt)
		defer cancel()
	}
	if err := d.queue.store.Wait(waiting, d.version); waiting.Err() == nil {
		return err
	}
	return context.Cause(ctx)
}
