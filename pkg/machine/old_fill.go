package machine

import (
	"cmp"
	"context"
	"encoding/binary"
	"time"

	"lvl/internal/spool"
)

// fill gives each change of the jobs its old value, and notes in each chunk the
// last value of each of its keys. Chunks can be any size, so this sorts their
// changes by key, which also makes the store's reads sequential, and then back.
func (o *oldValues) fill(ctx context.Context, jobs []*job) (err error) {
	if time.Since(o.taken) > snapshotLife {
		o.release()
	}
	if o.snapshot == nil {
		if o.snapshot, err = o.store.Snapshot(ctx); err != nil {
			return err
		}
		o.taken = time.Now()
	}
	dir := o.store.Traits().ScratchDir
	byKey, byPlace := spool.NewSorter(dir), spool.NewSorter(dir)
	defer byKey.Close()
	defer byPlace.Close()
	if err := sortByKey(jobs, byKey); err != nil {
		return err
	}
	if err := o.chain(jobs, byKey, byPlace); err != nil {
		return err
	}
	byKey.Close()
	for pair, err := range byPlace.All() {
		if err == nil {
			chunk := chunkAt(jobs, pair.Key)
			chunk.largest = max(chunk.largest, len(pair.Value))
			err = chunk.changes.add(pair.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// chunkAt reads a place: the index of a job, then that of an entry in its chunk.
func chunkAt(jobs []*job, place []byte) *Chunk { return jobs[binary.BigEndian.Uint16(place)].chunk }

// sortByKey moves each entry into the sorter, under its key's hash and its place.
func sortByKey(jobs []*job, sorter *spool.Sorter) error {
	var change Change
	var count uint64
	key := make([]byte, 0, 256)
	for index, j := range jobs {
		if j.chunk == nil {
			continue
		}
		err := j.chunk.changes.each(func(entry []byte) error {
			if err := change.decode(entry, nil); err != nil {
				return err
			}
			hash := hashKey(key, &change.Change)
			count++
			key = binary.BigEndian.AppendUint16(append(key[:0], hash[:]...), uint16(index))
			return sorter.Add(binary.BigEndian.AppendUint64(key, count), nil, entry)
		})
		if j.chunk.changes.close(); err != nil {
			return err
		}
	}
	return sorter.Finish()
}

// chain passes each value on to the next change of the same key.
func (o *oldValues) chain(jobs []*job, byKey, byPlace *spool.Sorter) error {
	var (
		change Change
		hash   keyHash
		chunk  *Chunk // that of the entry before
		last   []byte // the key's stored value so far, as a frame
	)
	for pair, err := range byKey.All() {
		if err != nil {
			return err
		}
		nextHash, place := keyHash(pair.Key), pair.Key[hashSize:]
		next := chunkAt(jobs, place)
		if chunk != nil && (nextHash != hash || next != chunk) {
			err = o.remember(chunk, hash, last)
		}
		if err == nil && (chunk == nil || nextHash != hash) {
			last, err = o.recall(last[:0], nextHash)
		}
		if hash, chunk = nextHash, next; err == nil {
			err = cmp.Or(byPlace.Add(place, last, pair.Value[1:]), change.decode(pair.Value, nil))
		}
		if err != nil {
			return err
		}
		last = frameValue(last[:0], change.Value, !change.Deleted)
	}
	if chunk == nil {
		return nil
	}
	return cmp.Or(o.remember(chunk, hash, last), byPlace.Finish())
}
