package kv

import (
	"bytes"
	"fmt"
	"iter"

	"lvl/internal/spool"
)

// Feed is the name of the stream that holds every change.
const Feed = "feed"

// A Change is one write to a sublevel, or, in a listing, a stored key as a put.
type Change struct {
	Sublevel Path
	Key      []byte
	Value    Value // zero for a deletion
	Deleted  bool
	Seq      uint64 // zero in a listing
	Origin   string // see [Batch.SetOrigin]
}

// Clone returns a change that shares no memory with c.
func (c Change) Clone() Change {
	c.Key, c.Value = bytes.Clone(c.Key), c.Value.Clone()
	return c
}

// Seq returns the number of the latest change in the snapshot.
func (s *Snapshot) Seq() (uint64, error) {
	state, err := s.view.Stream(Feed)
	return state.Tail.Seq, err
}

// Changes yields the snapshot's changes that are numbered above after, in
// order. It fails with [ErrGone] if the feed no longer holds them all.
func (s *Snapshot) Changes(after uint64) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		var change Change
		for entry, err := range s.Entries(Feed, after) {
			if err == nil {
				err = change.decode(entry)
			}
			if !yield(change, err) || err != nil {
				return
			}
		}
	}
}

// appendChangeHead appends a feed entry up to its stored value, which a deletion lacks.
func appendChangeHead(dst []byte, sublevel Path, origin string, key []byte) []byte {
	return spool.Frame(spool.Frame(spool.Frame(dst, sublevel), origin), key)
}

// decode overwrites c, keeping its strings where they repeat, so that a run of changes allocates nothing.
func (c *Change) decode(entry Entry) (err error) {
	sublevel, rest, _ := spool.Cut(entry.Data)
	origin, rest, _ := spool.Cut(rest)
	key, stored, ok := spool.Cut(rest)
	if !ok {
		return fmt.Errorf("%w: change %d is cut short", ErrDamaged, entry.Seq)
	}
	if string(sublevel) != string(c.Sublevel) {
		c.Sublevel = Path(sublevel)
	}
	if string(origin) != c.Origin {
		c.Origin = string(origin)
	}
	c.Seq, c.Key, c.Value, c.Deleted = entry.Seq, key, Value{}, len(stored) == 0
	if !c.Deleted {
		c.Value, err = DecodeValue(stored)
	}
	return err
}
