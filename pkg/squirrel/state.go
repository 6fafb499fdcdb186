package squirrel

import (
	"bytes"
	"errors"
	"fmt"

	"lvl/pkg/kv"
)

// A state is a queue as one snapshot has it, plus the changes made to its ledger since.
type state struct {
	ledger
	snapshot *kv.Snapshot
	stream   string
	tail     uint64
	stored   []byte // the ledger as the store has it; nil if it has none
}

func ledgerKey(stream string) []byte { return []byte("ledger/" + stream) }

func loadState(snapshot *kv.Snapshot, stream string) (*state, error) {
	extent, streamErr := snapshot.Stream(stream)
	value, found, getErr := snapshot.Get(kv.Meta, ledgerKey(stream))
	if err := errors.Join(streamErr, getErr); err != nil {
		return nil, err
	}
	s := &state{snapshot: snapshot, stream: stream, tail: extent.Tail.Seq}
	if found {
		s.stored = value.Bytes
	}
	if found && !s.decode(s.stored) {
		return nil, fmt.Errorf("%w: the ledger of %s is malformed", kv.ErrDamaged, stream)
	}
	s.clamp(extent.Head, s.tail)
	return s, nil
}

// save adds the ledger to the batch if it has changed, and trims what it no longer needs.
func (s *state) save(batch *kv.Batch) error {
	key, encoded := ledgerKey(s.stream), s.encode()
	if bytes.Equal(encoded, s.stored) || s.stored == nil && s.next == 0 {
		return nil
	}
	_ = batch.IfUnchanged(kv.Meta, key, kv.Text(s.stored), s.stored != nil) // an error sticks to the batch
	_ = batch.Put(kv.Meta, key, kv.Text(encoded))
	s.stored = encoded
	return batch.Trim(s.stream, s.floor())
}

func (s *state) len() (waiting uint64) {
	for _, span := range s.waiting(s.tail) {
		waiting += span.len()
	}
	return waiting
}

func (s *state) oldest() (time int64, err error) {
	err = s.each(func(_ kv.Entry, record *Record) bool {
		time = record.Time
		return false
	})
	return time, err
}

// each visits the records that waited when it was called, until visit returns false.
func (s *state) each(visit func(kv.Entry, *Record) bool) error {
	var record Record
	for _, span := range s.waiting(s.tail) {
		for entry, err := range s.snapshot.Entries(s.stream, span.after) {
			if err != nil {
				return err
			}
			if err := record.decode(entry); err != nil {
				return fmt.Errorf("%s: %w", s.stream, err)
			}
			if !visit(entry, &record) {
				return nil
			}
			if entry.Seq == span.through {
				break
			}
		}
	}
	return nil
}
