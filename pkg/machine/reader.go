package machine

import (
	"bytes"
	"context"
	"hash/maphash"
	"slices"

	"lvl/pkg/kv"
)

const (
	// mostKeys is the largest chunk whose keys are tracked. A larger one runs alone.
	mostKeys = 100_000
	// longestSkip is how many events may pass before the position alone is worth saving.
	longestSkip = 10_000
)

// A reader cuts a source's changes into jobs, no faster than the schedule takes them.
type reader struct {
	machine  *Machine
	schedule *schedule
	consumer string
	old      *oldValues // nil unless the consumer keeps them

	position, scheduled Position // after the last event, and after the last job
	chunk               *Chunk
	keys                []uint64
	seed                maphash.Seed
	taken               int
	scratch             []byte
}

func newReader(m *Machine, c *cursor) *reader {
	r := &reader{machine: m, schedule: m.schedule, consumer: c.name, seed: maphash.MakeSeed()}
	r.position.set(Position{c.state.Since, c.state.Detail})
	r.scheduled.set(r.position)
	if c.state.KeepsOld {
		r.old = &oldValues{store: m.store, prefix: oldPrefix(c.name)}
		r.old.reset()
	}
	return r
}

func (r *reader) run(ctx context.Context) error {
	if r.old != nil {
		defer r.old.release()
	}
	err := r.read(ctx)
	// What was read before the source failed is still good.
	if submitErr := r.submit(ctx); err == nil {
		err = submitErr
	}
	if _, own := r.machine.options.Source.(feed); err != nil || !own || !r.schedule.await(r.schedule.allSaved) || !r.machine.applied.Load() {
		return err
	}
	return r.passOwnWrites(ctx)
}

func (r *reader) request(follow bool) Request {
	request := Request{Follow: follow, Selection: *r.machine.options.Selection, Consumer: r.consumer}
	request.After.set(r.position)
	return request
}

func (r *reader) selected(change *kv.Change) bool {
	return change != nil && r.machine.options.Selection.Contains(change.Sublevel, change.Key)
}

func (r *reader) read(ctx context.Context) error {
	options, skipped := &r.machine.options, 0
	for event, err := range options.Source.Read(ctx, r.request(options.Follow)) {
		if err == nil && r.selected(event.Change) {
			err = r.take(event)
		} else {
			skipped++
		}
		if err != nil {
			return err
		}
		r.position.set(event.Position)
		r.machine.unread.Store(event.Behind)
		switch {
		case options.Limit > 0 && r.taken == options.Limit:
			return nil
		case event.Idle:
			err = r.idle(ctx)
		case r.chunk != nil && r.chunk.count == options.Chunk, r.chunk == nil && skipped >= longestSkip:
			skipped, err = 0, r.submit(ctx)
		}
		if err != nil || ctx.Err() != nil {
			return err
		}
	}
	return nil
}

func (r *reader) take(event Event) (err error) {
	if r.chunk == nil {
		r.chunk, r.keys = newChunk(r.machine), nil
	}
	if r.machine.options.Jobs > 1 && r.chunk.count < mostKeys {
		r.keys = append(r.keys, maphash.String(r.seed, string(event.Change.Sublevel))*31+maphash.Bytes(r.seed, event.Change.Key))
	} else {
		r.keys = nil
	}
	r.taken++
	r.machine.read.Add(1)
	if r.scratch, err = r.chunk.add(r.scratch, event.Change, event.Position.Since); err != nil {
		r.chunk.close()
		r.chunk = nil
		r.position.set(r.scheduled)
	}
	return err
}

// idle sends off a short chunk. It then holds back until a handler could take
// the next, so that changes which arrive meanwhile gather into full chunks.
func (r *reader) idle(ctx context.Context) error {
	err := r.submit(ctx)
	if r.old != nil {
		r.old.release()
	}
	if size := r.machine.options.Chunk; size < 0 {
		r.schedule.await(r.schedule.allFinished)
	} else if size > 1 {
		r.schedule.await(r.schedule.allStarted)
	}
	return err
}

// submit schedules the chunk, or else the position if that has moved.
func (r *reader) submit(ctx context.Context) error {
	j := &job{chunk: r.chunk}
	if j.chunk == nil && bytes.Equal(r.position.Since, r.scheduled.Since) && bytes.Equal(r.position.Detail, r.scheduled.Detail) {
		return nil
	}
	if r.chunk = nil; j.chunk != nil {
		if err := r.prepare(ctx, j.chunk); err != nil {
			j.chunk.close()
			r.position.set(r.scheduled)
			return err
		}
		slices.Sort(r.keys)
		j.keys = r.keys
	}
	j.position.set(r.position)
	r.scheduled.set(r.position)
	r.schedule.add(j)
	return nil
}

// prepare waits for room, and fills in old values.
func (r *reader) prepare(ctx context.Context, chunk *Chunk) error {
	if !r.schedule.await(r.schedule.hasRoom) {
		return context.Cause(ctx)
	}
	if r.old == nil {
		return nil
	}
	if r.old.full() {
		if !r.schedule.await(r.schedule.allSaved) {
			return context.Cause(ctx)
		}
		r.old.reset()
	}
	return r.old.fill(ctx, chunk)
}

// passOwnWrites moves the position over what the run itself added to the feed,
// so that a consumer which has caught up shows no lag and holds nothing back.
func (r *reader) passOwnWrites(ctx context.Context) error {
	for event, err := range r.machine.options.Source.Read(ctx, r.request(false)) {
		if err != nil {
			return err
		}
		if r.selected(event.Change) || ctx.Err() != nil {
			break
		}
		r.position.set(event.Position)
	}
	return r.submit(ctx)
}
