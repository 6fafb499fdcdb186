package kv

import (
	"cmp"
	"encoding/binary"
	"iter"

	"lvl/internal/spool"
)

// fewKeys is how many keys are not worth sorting.
const fewKeys = 4096

// A Lookup gathers any number of keys and answers them in the order asked. It
// reads them in sorted order, so scattered keys take a fraction of the time of
// a Get each. Large ones spool to the system's temporary directory.
type Lookup struct {
	store    *Store
	sublevel Path
	asked    *spool.Log
	count    int
}

// NewLookup returns an empty lookup in a sublevel. Close it when done.
func (s *Store) NewLookup(sublevel Path) *Lookup {
	return &Lookup{store: s, sublevel: sublevel, asked: spool.NewLog("")}
}

// Ask adds a key, which it copies.
func (l *Lookup) Ask(key []byte) error {
	if err := l.store.CheckKey(key); err != nil {
		return err
	}
	l.count++
	return l.asked.Append(key)
}

// Len returns how many keys wait for an answer.
func (l *Lookup) Len() int { return l.count }

// Close forgets the keys. The lookup can then be used again.
func (l *Lookup) Close() {
	l.asked.Close()
	l.count = 0
}

// Answers yields a put for each key that the snapshot holds, and a deletion for each that it does not.
func (l *Lookup) Answers(snapshot *Snapshot) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		answer := l.answerSorted
		if l.count <= fewKeys {
			answer = l.answerEach
		}
		if err := answer(snapshot, func(change Change) bool { return yield(change, nil) }); err != nil {
			yield(Change{}, err)
		}
	}
}

func (l *Lookup) answerEach(snapshot *Snapshot, yield func(Change) bool) error {
	for key, err := range l.asked.All() {
		if err != nil {
			return err
		}
		value, found, err := snapshot.Get(l.sublevel, key)
		if err != nil || !yield(Change{Sublevel: l.sublevel, Key: key, Value: value, Deleted: !found}) {
			return err
		}
	}
	return nil
}

func (l *Lookup) answerSorted(snapshot *Snapshot, yield func(Change) bool) error {
	byKey, byPlace := spool.NewSorter(""), spool.NewSorter("")
	defer byKey.Close()
	defer byPlace.Close()
	if err := l.sortKeys(byKey); err != nil {
		return err
	}
	var head []byte
	for asked, err := range byKey.All() {
		if err != nil {
			return err
		}
		key, place := asked.Key[:len(asked.Key)-8], asked.Key[len(asked.Key)-8:]
		value, found, err := snapshot.Get(l.sublevel, key)
		if head = appendChangeHead(head[:0], Root, "", key); found {
			head = value.appendHeader(head)
		}
		if err := cmp.Or(err, byPlace.Add(place, head, value.Bytes)); err != nil {
			return err
		}
	}
	if err := byPlace.Finish(); err != nil {
		return err
	}
	for answer, err := range byPlace.All() {
		var change Change
		if err == nil {
			err = change.decode(Entry{Data: answer.Value})
		}
		if change.Sublevel = l.sublevel; err != nil || !yield(change) {
			return err
		}
	}
	return nil
}

// sortKeys puts each key's place behind it, which also keeps repeated keys apart.
func (l *Lookup) sortKeys(byKey *spool.Sorter) error {
	var placed []byte
	var place uint64
	for key, err := range l.asked.All() {
		placed, place = binary.BigEndian.AppendUint64(append(placed[:0], key...), place), place+1
		if err := cmp.Or(err, byKey.Add(placed, nil, nil)); err != nil {
			return err
		}
	}
	return byKey.Finish()
}
