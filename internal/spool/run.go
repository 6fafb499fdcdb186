package spool

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
)

// A run is as many pairs as are sorted in memory at once.
type run struct {
	arena []byte // each pair as two frames
	index []slot
	// shared is how many leading bytes all keys have in common.
	shared int
}

// A slot stands for a pair while sorting, which then seldom touches the arena.
type slot struct {
	abbreviation uint64 // eight bytes of the key, from the depth being sorted
	offset, size uint32 // of the pair in the arena
}

const slotSize = 16

func (r *run) size() int { return len(r.arena) + slotSize*len(r.index) }

func (r *run) add(key, head, body []byte) {
	if len(r.index) == 0 {
		r.shared = len(key)
	} else if first := r.key(r.index[0]); !bytes.HasPrefix(key, first[:r.shared]) {
		r.shared = sharedLength(key, first)
	}
	start := len(r.arena)
	r.arena = binary.AppendUvarint(Frame(r.arena, key), uint64(len(head)+len(body)))
	r.arena = append(append(r.arena, head...), body...)
	r.index = append(r.index, slot{offset: uint32(start), size: uint32(len(r.arena) - start)})
}

func sharedLength(a, b []byte) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// abbreviate returns eight bytes of key, from depth on, as a number that sorts as they do.
func abbreviate(key []byte, depth int) uint64 {
	if len(key) >= depth+8 {
		return binary.BigEndian.Uint64(key[depth:])
	}
	var word [8]byte
	copy(word[:], key[min(depth, len(key)):])
	return binary.BigEndian.Uint64(word[:])
}

func (r *run) framed(s slot) []byte { return r.arena[s.offset : s.offset+s.size] }

func (r *run) key(s slot) []byte {
	key, _, _ := Cut(r.arena[s.offset:])
	return key
}

// sort orders the index by key, and keeps only the last pair added for each.
func (r *run) sort() {
	r.sortFrom(r.index, r.shared)
	r.index = slices.DeleteFunc(r.index, func(s slot) bool { return s.offset == superseded })
}

const superseded = ^uint32(0)

// sortFrom sorts slots whose keys agree in their first depth bytes, eight bytes at a time.
func (r *run) sortFrom(slots []slot, depth int) {
	const fewSlots = 8
	longest := 0
	if len(slots) > fewSlots {
		for i := range slots {
			key := r.key(slots[i])
			slots[i].abbreviation, longest = abbreviate(key, depth), max(longest, len(key))
		}
	}
	if longest <= depth {
		r.sortByWholeKey(slots)
		return
	}
	sortByAbbreviation(slots)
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

// sortByAbbreviation is a radix sort in place, on the highest eight bits in which the slots differ.
func sortByAbbreviation(slots []slot) {
	if len(slots) <= 24 {
		for i := range slots {
			for ; i > 0 && slots[i].abbreviation < slots[i-1].abbreviation; i-- {
				slots[i], slots[i-1] = slots[i-1], slots[i]
			}
		}
		return
	}
	var differing uint64
	for _, s := range slots {
		differing |= s.abbreviation ^ slots[0].abbreviation
	}
	if differing == 0 {
		return
	}
	shift := max(bits.Len64(differing)-8, 0)
	var next, end [256]int32
	for _, s := range slots {
		end[byte(s.abbreviation>>shift)]++
	}
	for digit := 1; digit < 256; digit++ {
		next[digit] = end[digit-1]
		end[digit] += end[digit-1]
	}
	start := int32(0)
	for digit := range 256 {
		for next[digit] < end[digit] {
			at := next[digit]
			home := byte(slots[at].abbreviation >> shift)
			slots[at], slots[next[home]] = slots[next[home]], slots[at]
			next[home]++
		}
		if end[digit]-start > 1 {
			sortByAbbreviation(slots[start:end[digit]])
		}
		start = end[digit]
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
