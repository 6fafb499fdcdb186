package watch

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"
	"strings"
)

// An index says whether any of a changing set of spans holds a key.
//
// Single keys are in a hash table. A wider span is two edges, +1 at its start
// and -1 at its end, and dropping it adds the opposite two, so a key is covered
// if the edges at or below it sum to more than zero. Sums can be taken in
// parts: the edges lie in sorted runs, each over twice the size of the next,
// which makes an update cost O(log n) amortized and a lookup one search a run.
type index struct {
	keys  map[string]int // how many subscriptions each has
	spans map[span]int
	open  int // the sum of the edges below all keys
	fresh []edge
	runs  []run
}

type edge struct {
	key  string
	step int
}

func newIndex() *index { return &index{keys: map[string]int{}, spans: map[span]int{}} }

// update adds (+1) or drops (-1) one subscription. Dropping one that is not there does nothing.
func (x *index) update(s span, step int) {
	if n := len(s.start); len(s.end) == n+1 && s.end[n] == 0 && s.end[:n] == s.start {
		recount(x.keys, s.start, step)
		return
	}
	if !recount(x.spans, s, step) {
		return
	}
	if s.start == "" {
		x.open += step
	} else {
		x.fresh = append(x.fresh, edge{s.start, step})
	}
	if s.end != "" {
		x.fresh = append(x.fresh, edge{s.end, -step})
	}
	if len(x.fresh) > 4*len(x.spans)+1024 { // mostly edges that cancel out
		x.settle()
	}
}

// recount reports whether the item came or went.
func recount[T comparable](counts map[T]int, item T, step int) bool {
	before := counts[item]
	if before+step > 0 {
		counts[item] = before + step
		return before == 0
	}
	delete(counts, item)
	return before > 0
}

func (x *index) contains(key []byte) bool {
	if len(x.keys) > 0 && x.keys[string(key)] > 0 {
		return true
	}
	if len(x.fresh) > 0 {
		x.settle()
	}
	sum := x.open
	for i := range x.runs {
		sum += x.runs[i].sumThrough(key)
	}
	return sum > 0
}

// settle makes a run of the fresh edges and of the runs that are not much longer.
func (x *index) settle() {
	edges := x.fresh
	for last := len(x.runs) - 1; last >= 0 && len(x.runs[last].edges) <= 2*len(edges); last-- {
		edges = append(x.runs[last].edges, edges...)
		x.runs = slices.Delete(x.runs, last, last+1)
	}
	slices.SortFunc(edges, func(a, b edge) int { return strings.Compare(a.key, b.key) })
	kept := edges[:0]
	for _, e := range edges {
		if last := len(kept) - 1; last < 0 || kept[last].key != e.key {
			kept = append(kept, e)
		} else if kept[last].step += e.step; kept[last].step == 0 {
			kept = kept[:last]
		}
	}
	if x.fresh = nil; len(kept) > 0 {
		x.runs = append(x.runs, newRun(kept))
	}
}

// A run is sorted edges, laid out so that a search compares integers and rarely a key.
type run struct {
	edges  []edge
	shared string   // the prefix of every edge
	heads  []uint64 // the eight bytes of each edge after that
	sums   []int    // sums[i] is the sum of the edges before i
}

func newRun(edges []edge) run {
	first, last, n := edges[0].key, edges[len(edges)-1].key, 0
	for n < min(len(first), len(last)) && first[n] == last[n] {
		n++
	}
	r := run{edges: edges, shared: first[:n], heads: make([]uint64, len(edges)), sums: make([]int, len(edges)+1)}
	for i, e := range edges {
		r.heads[i], r.sums[i+1] = head([]byte(e.key[n:])), r.sums[i]+e.step
	}
	return r
}

func head(key []byte) uint64 {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(key)
	}
	var padded [8]byte
	copy(padded[:], key)
	return binary.BigEndian.Uint64(padded[:])
}

// sumThrough returns the sum of the edges at or below key.
func (r *run) sumThrough(key []byte) int {
	if n := len(r.shared); len(key) < n || string(key[:n]) != r.shared {
		if string(key) < r.shared {
			return 0
		}
		return r.sums[len(r.edges)]
	}
	wanted := head(key[len(r.shared):])
	i := countBelow(r.heads, wanted)
	// Edges with the same head are told apart by their keys. They are usually few, so gallop.
	above := func(j int) bool { return j >= len(r.heads) || r.heads[j] != wanted || r.edges[j].key > string(key) }
	stride := 1
	for ; !above(i + stride - 1); stride *= 2 {
		i += stride
	}
	return r.sums[i+sort.Search(stride-1, func(j int) bool { return above(i + j) })]
}

// countBelow is a binary search without branches, which random keys would mispredict at every step.
func countBelow(sorted []uint64, limit uint64) int {
	base := 0
	for n := len(sorted); n > 0; n /= 2 {
		_, below := bits.Sub64(sorted[base+n/2], limit, 0)
		base += (n - n/2) & -int(below)
	}
	return base
}
