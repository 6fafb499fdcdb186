package pebbledir

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble"

	"lvl/pkg/kv"
)

// debt is the upkeep that this engine's commits have made due.
type debt struct {
	wrote   bool
	trimmed uint64 // about how many bytes of streams
	// failures makes a fold that keeps failing wait twice as long each time.
	failures uint
}

func (d *debt) noteTrim(before, after kv.StreamState) {
	if after.Head > before.Head {
		d.trimmed += (after.Head - before.Head) * (after.Tail.Bytes / after.Tail.Seq)
	}
}

// limits say when the journal is folded.
type limits struct {
	bytes   int64
	frames  int
	trimmed uint64
}

var (
	// A running writer folds seldom, for throughput.
	runningLimits = limits{bytes: 4 << 20, frames: 2048, trimmed: 64 << 20}
	// One that ends leaves a short journal, which every later command has to read.
	closingLimits = limits{bytes: 128 << 10, frames: 2048, trimmed: worthReclaiming}
)

// journalCeiling is the size at which a writer waits for its turn to fold, rather than skip it.
const journalCeiling = 32 << 20

// payDebt folds if that is due. The commits before it are durable, so a failure is only a warning.
func (e *Engine) payDebt(ctx context.Context, limit limits) {
	e.mu.Lock()
	owed, size, frames, generation := e.debt, e.journal.end, len(e.journal.frames), e.journal.generation
	e.mu.Unlock()
	reclaim := owed.trimmed>>owed.failures >= limit.trimmed
	if !owed.wrote || size>>owed.failures < limit.bytes && frames>>owed.failures < limit.frames && !reclaim {
		return
	}
	unlock, err := e.lockUpkeep(ctx, size >= journalCeiling)
	if errors.Is(err, errBusy) {
		return
	}
	if err == nil {
		defer unlock()
		err = e.withRoom(owed.trimmed == 0, func() error { return e.fold(ctx, foldJob{generation: generation, reclaim: reclaim}) })
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if err == nil {
		e.debt = debt{}
	} else if ctx.Err() == nil && !errors.Is(err, ErrMissing) {
		e.debt.failures++
		e.warn(fmt.Errorf("all writes are safe, but tidying the store failed: %w", err))
	}
}

type foldJob struct {
	generation uint64 // the journal that was too long; if it is gone, so is the need
	reclaim    bool
	all        bool // compact everything
}

// Compact implements [kv.Engine].
func (e *Engine) Compact(ctx context.Context) error {
	if err := e.ensureCreated(ctx); err != nil {
		return err
	}
	unlock, err := e.lockUpkeep(ctx, true)
	if err != nil {
		return err
	}
	defer unlock()
	if err := e.withRoom(false, func() error { return e.fold(ctx, foldJob{reclaim: true, all: true}) }); err != nil {
		return fmt.Errorf("cannot compact the store: %w", err)
	}
	return nil
}

// fold moves the journal's commits into the tables, under the upkeep lock.
// Other writers go on meanwhile. A fold that dies is simply done again.
func (e *Engine) fold(ctx context.Context, job foldJob) error {
	e.sweepStaging()
	current, err := e.provenView(ctx)
	if err != nil {
		return err
	}
	defer current.Close()
	e.mu.Lock()
	done := e.journal.generation != job.generation && !job.reclaim
	e.mu.Unlock()
	if done {
		return nil
	}
	dead, compacting, err := e.reclaim(ctx, current, job.all)
	if err != nil {
		return err
	}
	return e.edit(ctx, compacting, func(s *session) error {
		if compacting == eager {
			// On a full disk, this makes the room for the journal's commits.
			if err := s.quiesce(ctx); err != nil {
				return err
			}
		}
		if err := s.absorb(current, dead); err != nil {
			return err
		}
		if err := e.underGate(ctx, func() error { return e.restartJournal(current.version) }); err != nil || !job.all {
			return err
		}
		return s.compactAll()
	})
}

func (e *Engine) restartJournal(folded uint64) error {
	e.dropTables()
	return e.journal.restart(e.directory, folded)
}

// absorb writes a view's frames to the tables, durably, but for the keys that are dead.
func (s *session) absorb(current *view, dead ranges) error {
	if len(current.recent.frames) == 0 {
		return nil
	}
	return s.flush(func(batch *pebble.Batch) (err error) {
		for _, write := range current.recent.within(kv.Range{}) {
			if len(write.value) == 0 {
				err = cmp.Or(err, batch.Delete(write.key, nil))
			} else if !dead.contain(write.key) {
				err = cmp.Or(err, batch.Set(write.key, write.value, nil))
			}
		}
		return cmp.Or(err, batch.Set([]byte(versionKey), order.AppendUint64(nil, current.version), nil))
	})
}
