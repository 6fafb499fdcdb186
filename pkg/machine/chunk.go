package machine

import (
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"lvl/internal/spool"
	"lvl/pkg/kv"
	"lvl/pkg/record"
)

// A Change is what a handler is given.
type Change struct {
	kv.Change
	// RawSeq is the source's seq, as JSON. It is null if the source gave none.
	RawSeq jsontext.Value
	// Old is the value that this consumer last saw for the key, under [Options.Old].
	Old *kv.Value
}

// AppendRecord appends the change as a line, with its sublevel, seq and old value.
func (c Change) AppendRecord(dst []byte) []byte {
	size := len(c.Key) + len(c.Value.Bytes)
	if c.Old != nil {
		size += len(c.Old.Bytes)
	}
	dst = slices.Grow(dst, size+len(c.Sublevel)+len(c.RawSeq)+128) // lest a huge value be copied again for the members after it
	return record.Append(dst, c.Change, record.Extras{Sublevel: true, RawSeq: c.RawSeq, Old: c.Old})
}

// A Chunk is consecutive changes for one call of a [Handler], and what is to be
// saved with them. It spools to disk when large, and is valid during the call.
type Chunk struct {
	machine *Machine
	count   int
	largest int // the bytes of one entry

	changes tape // entries; see add
	seen    tape // what [oldValues] is to remember
	writes  writes
	parked  tape // change records
	skipped int
}

func newChunk(m *Machine) *Chunk {
	empty := tape{dir: m.store.Traits().ScratchDir}
	return &Chunk{machine: m, changes: empty, seen: empty, writes: writes{tape: empty}, parked: empty}
}

func (c *Chunk) full() bool {
	options := &c.machine.options
	return c.count == options.Chunk || options.ChunkBytes > 0 && c.changes.size >= options.ChunkBytes
}

// Len returns the number of changes.
func (c *Chunk) Len() int { return c.count }

// Changes yields the changes in order. Each is valid until the next.
func (c *Chunk) Changes() iter.Seq2[Change, error] { return c.part(0, c.count) }

func (c *Chunk) part(from, to int) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		var change Change
		var old kv.Value
		index := 0
		for entry, err := range c.changes.all() {
			if index++; err == nil && index <= from {
				continue
			}
			if err == nil {
				err = change.decode(entry, &old)
			}
			if !c.machine.options.Old { // a consumer keeps them also in a run that does not ask
				change.Old = nil
			}
			if !yield(change, err) || err != nil || index == to {
				return
			}
		}
	}
}

// Apply adds a write, to be committed with the position if the handler succeeds.
// Its conditions are on the state that the chunks before this one leave.
func (c *Chunk) Apply(write record.Record) error { return c.writes.add(c.machine.store, &write) }

// add appends an entry: the old value, which is empty until [oldValues] fills
// it in, the source's seq, and the change. Scratch is returned for reuse.
func (c *Chunk) add(scratch []byte, change *kv.Change, rawSeq []byte) ([]byte, error) {
	if len(rawSeq) == 0 {
		rawSeq = []byte("null")
	}
	scratch = appendChangeHead(spool.Frame(append(scratch[:0], 0), rawSeq), change)
	c.count++
	c.largest = max(c.largest, len(scratch)+len(change.Value.Bytes))
	return scratch, c.changes.add(scratch, change.Value.Bytes)
}

func (c *Change) decode(entry []byte, old *kv.Value) (err error) {
	storedOld, rest, _ := spool.Cut(entry)
	c.RawSeq, rest, _ = spool.Cut(rest)
	if c.Old = nil; len(storedOld) > 0 {
		if *old, err = kv.DecodeValue(storedOld); err != nil {
			return err
		}
		c.Old = old
	}
	return decodeChange(&c.Change, rest)
}

// appendChangeHead appends all of a change but its value's bytes, which follow.
func appendChangeHead(dst []byte, change *kv.Change) []byte {
	dst = binary.AppendUvarint(spool.Frame(spool.Frame(dst, change.Sublevel), change.Key), change.Seq)
	if change.Deleted {
		return dst
	}
	return kv.AppendValue(dst, kv.Value{JSON: change.Value.JSON, Expires: change.Value.Expires})
}

func decodeChange(change *kv.Change, data []byte) (err error) {
	sublevel, rest, _ := spool.Cut(data)
	key, rest, _ := spool.Cut(rest)
	seq, n := binary.Uvarint(rest)
	if n <= 0 {
		return fmt.Errorf("%w: a spooled change is cut short", kv.ErrDamaged)
	}
	if string(sublevel) != string(change.Sublevel) {
		change.Sublevel = kv.Path(sublevel)
	}
	change.Key, change.Seq, change.Value, change.Deleted = key, seq, kv.Value{}, len(rest) == n
	if !change.Deleted {
		change.Value, err = kv.DecodeValue(rest[n:])
	}
	return err
}

// describe names some of the changes for a message.
func (c *Chunk) describe(from, to int) string {
	for first, err := range c.part(from, from+1) {
		if err != nil {
			break
		}
		name := fmt.Sprintf("change %.24s (key %.80q)", first.RawSeq, first.Key)
		if to-from > 1 {
			return fmt.Sprintf("chunk of %d from %s", to-from, name)
		}
		return name
	}
	return fmt.Sprintf("chunk of %d", to-from)
}

func (c *Chunk) memory() int {
	return c.changes.memory() + c.seen.memory() + c.writes.memory() + c.parked.memory()
}

func (c *Chunk) close() {
	c.changes.close()
	c.seen.close()
	c.writes.close()
	c.parked.close()
}
