package machine

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/adler32"
	"slices"
	"time"

	"lvl/internal/spool"
	"lvl/pkg/kv"
)

// A keyHash stands for a sublevel and key, which may be too long for a key in Meta.
// It opens with the key's first bytes, so that keys which are close stay close.
type keyHash [40]byte

func hashKey(scratch []byte, change *kv.Change) (hash keyHash) {
	sum := sha256.Sum256(append(spool.Frame(scratch[:0], change.Sublevel), change.Key...))
	binary.BigEndian.PutUint32(hash[:], adler32.Checksum([]byte(change.Sublevel)))
	copy(hash[4:24], change.Key)
	copy(hash[24:], sum[:])
	return hash
}

const (
	hashSize = len(keyHash{})
	// recentMemory bounds [oldValues.recent], and recentOverhead is the cost of an entry in it.
	recentMemory   = 16 << 20
	recentOverhead = 128
)

func oldPrefix(consumer string) []byte { return []byte("old/" + consumer + "/") }

// oldValues tells what the consumer last saw for a key. The store has that as
// of the saved position, and recent has it for the chunks that were read since.
// When recent is full, those chunks must be saved before the next is filled in.
type oldValues struct {
	store  *kv.Store
	prefix []byte

	recent map[keyHash][]byte // see frameValue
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

// frameValue appends a value's stored form, without its expiry, as a frame. That is empty if there is no value.
func frameValue(dst []byte, value kv.Value, exists bool) []byte {
	if !exists {
		return append(dst, 0)
	}
	var buffer [16]byte
	header := kv.AppendValue(buffer[:0], kv.Value{JSON: value.JSON})
	return append(append(binary.AppendUvarint(dst, uint64(len(header)+len(value.Bytes))), header...), value.Bytes...)
}

func (o *oldValues) recall(dst []byte, hash keyHash) (framed []byte, err error) {
	if framed, found := o.recent[hash]; found {
		return append(dst, framed...), nil
	}
	value, found, err := o.snapshot.Get(kv.Meta, append(slices.Clip(o.prefix), hash[:]...))
	return frameValue(dst, value, found), err
}

func (o *oldValues) remember(chunk *Chunk, hash keyHash, framed []byte) error {
	if o.memory += len(framed) + recentOverhead; !o.full() {
		o.recent[hash] = slices.Clone(framed)
	}
	stored, _, _ := spool.Cut(framed)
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
