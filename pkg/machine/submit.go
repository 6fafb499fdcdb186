package machine

import (
	"bytes"
	"context"
	"runtime/debug"
	"slices"
)

// mostGathered and gatherSize bound the jobs whose old values are looked up together.
const (
	mostGathered = 256
	gatherSize   = 6 << 20
)

// cut makes a job of the chunk, or else of the position if that has moved.
func (r *reader) cut() {
	j := &job{chunk: r.chunk}
	if j.chunk == nil && bytes.Equal(r.position.Since, r.cutAt.Since) && bytes.Equal(r.position.Detail, r.cutAt.Detail) {
		return
	}
	if r.chunk = nil; j.chunk != nil {
		slices.Sort(r.keys)
		j.keys = r.keys
		r.gatheredSize += j.chunk.changes.size
	}
	j.position.set(r.position)
	r.cutAt.set(r.position)
	r.gathered = append(r.gathered, j)
}

// advance cuts a job. Old values are looked up far faster for many changes at once, so for them jobs gather.
func (r *reader) advance(ctx context.Context) error {
	if r.cut(); r.old != nil && len(r.gathered) < mostGathered && r.gatheredSize < gatherSize {
		return nil
	}
	return r.submit(ctx)
}

// submit schedules all that was read. After an error the reader must not go on.
func (r *reader) submit(ctx context.Context) (err error) {
	r.cut()
	if r.old != nil && r.gatheredSize > 0 {
		err = r.fillOld(ctx)
	}
	for _, j := range r.gathered {
		if err == nil && j.chunk != nil && !r.schedule.await(r.schedule.hasRoom) {
			err = context.Cause(ctx)
		}
		if err != nil {
			j.close()
			continue
		}
		huge := j.chunk != nil && j.chunk.largest > runningMemory
		if r.schedule.add(j); huge {
			err = r.outlast(ctx)
		}
	}
	clear(r.gathered)
	r.gathered, r.gatheredSize = r.gathered[:0], 0
	return err
}

// outlast waits out a huge change, and frees its copies before the next makes its own.
func (r *reader) outlast(ctx context.Context) error {
	if !r.schedule.await(r.schedule.allSaved) {
		return context.Cause(ctx)
	}
	debug.FreeOSMemory()
	return nil
}

func (r *reader) fillOld(ctx context.Context) error {
	if r.old.full() {
		if !r.schedule.await(r.schedule.allSaved) {
			return context.Cause(ctx)
		}
		r.old.reset()
	}
	return r.old.fill(ctx, r.gathered)
}
