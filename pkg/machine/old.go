package machine

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"time"

	"lvl/internal/spool"
	"lvl/pkg/kv"
)

// A keyHash stands for a sublevel and key, which may be too long for a key in Meta.
type keyHash [20]byte

const (
	hashSize = len(keyHash{})
	// recentMemory bounds [oldValues.recent], and recentOverhead is the cost of an entry in it.
	recentMemory   = 8 << 20
	recentOverhead = 96
)

func oldPrefix(consumer string) []byte { return []byte("old/" + consumer + "/") }

// oldValues tells what the consumer last saw for a key. The store has that as
// of the saved position, and recent has it for the chunks that were read since.
// When recent is full, those chunks must be saved before the next is filled in.
type oldValues struct {
	store  *kv.Store
	prefix []byte

	recent map[keyHash][]byte // stored values, empty after a deletion
	memory int

	snapshot *kv.Snapshot
	taken    time.Time
}

func (o *oldValues) full() bool { return o.memory > recentMemory }

// reset forgets the recent values, which the store must hold by now.
func (o *oldValues) reset() {
	o.recent, o.memory = map[keyHash][]byte{}, 0
	o.release()
}

// release drops the snapshot. Any later one serves as well.
func (o *oldValues) release() {
	if o.snapshot != nil {
		o.snapshot.Close()
		o.snapshot = nil
	}
}

// fill gives each change of the chunk its old value, and notes in the chunk the
// last value of each key. A chunk can be any size, so this sorts it by key and
// then back into order.
func (o *oldValues) fill(ctx context.Context, chunk *Chunk) (err error) {
	if time.Since(o.taken) > snapshotLife {
		o.release()
	}
	if o.snapshot == nil {
		if o.snapshot, err = o.store.Snapshot(ctx); err != nil {
			return err
		}
		o.taken = time.Now()
	}
	byKey, byIndex := spool.NewSorter(chunk.changes.dir), spool.NewSorter(chunk.changes.dir)
	defer byKey.Close()
	defer byIndex.Close()
	if err := sortByKey(chunk, byKey); err != nil {
		return err
	}
	if err := o.chain(chunk, byKey, byIndex); err != nil {
		return err
	}
	byKey.Close()
	chunk.changes.close()
	for pair, err := range byIndex.All() {
		if err == nil {
			chunk.largest = max(chunk.largest, len(pair.Value))
			err = chunk.changes.add(pair.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sortByKey adds each entry under its key's hash and its index.
func sortByKey(chunk *Chunk, sorter *spool.Sorter) error {
	var change Change
	var index uint64
	var key []byte
	err := chunk.changes.each(func(entry []byte) error {
		if err := change.decode(entry, nil); err != nil {
			return err
		}
		hash := sha256.Sum256(append(spool.Frame(key[:0], change.Sublevel), change.Key...))
		index++
		key = binary.BigEndian.AppendUint64(append(key[:0], hash[:hashSize]...), index)
		return sorter.Add(key, nil, entry)
	})
	if err != nil {
		return err
	}
	return sorter.Finish()
}

// chain passes each value on to the next change of the same key.
func (o *oldValues) chain(chunk *Chunk, byKey, byIndex *spool.Sorter) error {
	var (
		change     Change
		hash       keyHash
		started    bool
		last, head []byte
	)
	for pair, err := range byKey.All() {
		if err != nil {
			return err
		}
		if next := keyHash(pair.Key); !started || next != hash {
			if started {
				err = o.remember(chunk, hash, last)
			}
			if hash, started = next, true; err == nil {
				last, err = o.recall(last[:0], hash)
			}
		}
		if err == nil {
			head = spool.Frame(head[:0], last)
			err = byIndex.Add(pair.Key[hashSize:], head, pair.Value[1:])
		}
		if err == nil {
			err = change.decode(pair.Value, nil)
		}
		if err != nil {
			return err
		}
		if last = last[:0]; !change.Deleted {
			last = kv.AppendValue(last, kv.Value{Bytes: change.Value.Bytes, JSON: change.Value.JSON})
		}
	}
	if err := o.remember(chunk, hash, last); err != nil {
		return err
	}
	return byIndex.Finish()
}

func (o *oldValues) recall(dst []byte, hash keyHash) ([]byte, error) {
	if stored, found := o.recent[hash]; found {
		return append(dst, stored...), nil
	}
	value, found, err := o.snapshot.Get(kv.Meta, append(o.prefix, hash[:]...))
	if !found {
		return dst, err
	}
	return kv.AppendValue(dst, value), nil
}

func (o *oldValues) remember(chunk *Chunk, hash keyHash, stored []byte) error {
	if o.memory += len(stored) + recentOverhead; !o.full() {
		o.recent[hash] = append([]byte(nil), stored...)
	}
	return chunk.seen.add(hash[:], stored)
}

// saveSeen adds to the batch what a chunk leaves to remember.
func saveSeen(batch *kv.Batch, consumer string, seen *tape) error {
	prefix := oldPrefix(consumer)
	key := append(prefix, make([]byte, hashSize)...)
	return seen.each(func(entry []byte) error {
		copy(key[len(prefix):], entry)
		if len(entry) == hashSize {
			return batch.Delete(kv.Meta, key)
		}
		value, err := kv.DecodeValue(entry[hashSize:])
		if err != nil {
			return err
		}
		return batch.Put(kv.Meta, key, value)
	})
}
