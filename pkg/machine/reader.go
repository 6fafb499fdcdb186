package machine

import (
	"cmp"
	"context"
	"hash/maphash"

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

	position, cutAt Position // after the last event, and after the last job
	chunk           *Chunk
	keys            []uint64
	gathered        []*job
	gatheredSize    int
	seed            maphash.Seed
	taken           int
	scratch         []byte
}

func newReader(m *Machine, c *cursor) *reader {
	r := &reader{machine: m, schedule: m.schedule, consumer: c.name, seed: maphash.MakeSeed()}
	r.position.set(Position{c.state.Since, c.state.Detail})
	r.cutAt.set(r.position)
	if c.state.KeepsOld {
		r.old = &oldValues{store: m.store, prefix: oldPrefix(c.name)}
		r.old.reset()
	}
	return r
}

func (r *reader) run(ctx context.Context) error {
	defer r.close()
	err := r.read(ctx)
	if _, own := r.machine.options.Source.(feed); err != nil || !own || !r.schedule.await(r.schedule.allSaved) || !r.machine.applied.Load() {
		return err
	}
	return r.passOwnWrites(ctx)
}

// close drops what was read but not scheduled.
func (r *reader) close() {
	r.cut()
	for _, j := range r.gathered {
		j.close()
	}
	if r.old != nil {
		r.old.release()
	}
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
		if err != nil {
			return cmp.Or(r.submit(ctx), err) // what came before is still good
		}
		if !r.selected(event.Change) {
			skipped++
		} else if err := r.take(event); err != nil {
			return err
		}
		r.position.set(event.Position)
		r.machine.unread.Store(event.Behind)
		switch {
		case options.Limit > 0 && r.taken == options.Limit:
			return r.submit(ctx)
		case event.Idle:
			err = r.idle(ctx)
		case r.chunk != nil && r.chunk.full(), r.chunk == nil && skipped >= longestSkip:
			skipped, err = 0, r.advance(ctx)
		}
		if err != nil || ctx.Err() != nil {
			return err
		}
	}
	return r.submit(ctx)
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
	r.scratch, err = r.chunk.add(r.scratch, event.Change, event.Position.Since)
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
