package kv

import (
	"bytes"
	"iter"
	"slices"
)

// lookaheadMemory bounds the values that [Snapshot.GetAll] reads before their turn.
const lookaheadMemory = 32 << 20

// GetAll yields a put for each of the keys that exists and a deletion for each
// that does not, in the order given. Many scattered keys take a fraction of the
// time of a Get each, as they are looked up in sorted order.
func (s *Snapshot) GetAll(sublevel Path, keys [][]byte) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		type answer struct {
			value        Value
			asked, found bool
		}
		answers, sorted := make([]answer, len(keys)), make([]int32, len(keys))
		for i := range sorted {
			sorted[i] = int32(i)
		}
		slices.SortFunc(sorted, func(a, b int32) int { return bytes.Compare(keys[a], keys[b]) })
		size := 0
		for _, i := range sorted {
			value, found, err := s.Get(sublevel, keys[i])
			if size += len(value.Bytes); err != nil || size > lookaheadMemory {
				break // an error comes again at its key's turn
			}
			answers[i] = answer{value, true, found}
		}
		for i, known := range answers {
			var err error
			if !known.asked {
				known.value, known.found, err = s.Get(sublevel, keys[i])
			}
			if !yield(Change{Sublevel: sublevel, Key: keys[i], Value: known.value, Deleted: !known.found}, err) || err != nil {
				return
			}
		}
	}
}
