package spool

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
)

// A run is as many pairs as are sorted in memory at once.
type run struct {
	arena []byte // each pair as two frames
	index []slot
}

// A slot stands for a pair while sorting, which then seldom touches the arena.
type slot struct {
	abbreviation uint64 // eight bytes of the key, from the depth being sorted
	offset       uint32
}

const slotSize = 16

func (r *run) size() int { return len(r.arena) + slotSize*len(r.index) }

func (r *run) add(key, head, body []byte) {
	r.index = append(r.index, slot{offset: uint32(len(r.arena))})
	r.arena = binary.AppendUvarint(Frame(r.arena, key), uint64(len(head)+len(body)))
	r.arena = append(append(r.arena, head...), body...)
}

func (r *run) key(s slot) []byte {
	key, _, _ := Cut(r.arena[s.offset:])
	return key
}

// sort orders the index by key, and keeps only the last pair added for each.
func (r *run) sort() {
	r.sortFrom(r.index, 0)
	r.index = slices.DeleteFunc(r.index, func(s slot) bool { return s.offset == superseded })
}

const superseded = ^uint32(0)

// sortFrom sorts slots whose keys agree in their first depth bytes, eight bytes at a time.
func (r *run) sortFrom(slots []slot, depth int) {
	const fewSlots = 8
	longest := 0
	if len(slots) > fewSlots {
		for i := range slots {
			var word [8]byte
			key := r.key(slots[i])
			copy(word[:], key[min(depth, len(key)):])
			slots[i].abbreviation, longest = binary.BigEndian.Uint64(word[:]), max(longest, len(key))
		}
	}
	if longest <= depth {
		r.sortByWholeKey(slots)
		return
	}
	slices.SortFunc(slots, func(a, b slot) int { return cmp.Compare(a.abbreviation, b.abbreviation) })
	for len(slots) > 1 {
		tied := 1
		for tied < len(slots) && slots[tied].abbreviation == slots[0].abbreviation {
			tied++
		}
		if tied > 1 {
			r.sortFrom(slots[:tied], depth+8)
		}
		slots = slots[tied:]
	}
}

func (r *run) sortByWholeKey(slots []slot) {
	slices.SortFunc(slots, func(a, b slot) int {
		return cmp.Or(bytes.Compare(r.key(a), r.key(b)), cmp.Compare(a.offset, b.offset))
	})
	for i := 1; i < len(slots); i++ {
		if bytes.Equal(r.key(slots[i-1]), r.key(slots[i])) {
			slots[i-1].offset = superseded
		}
	}
}

func (r *run) pairs() iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		for _, s := range r.index {
			key, rest, _ := Cut(r.arena[s.offset:])
			value, _, _ := Cut(rest)
			if !yield(Pair{key, value}) {
				return
			}
		}
	}
}
