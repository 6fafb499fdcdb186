package spool

import (
	"bufio"
	"bytes"
	"container/heap"
	"errors"
)

// mergeMemory is shared out among the runs as read buffers.
const mergeMemory = 8 << 20

// A cursor is at a key of a spilled run. The value is read only when its turn
// comes, so that large values do not add up.
type cursor struct {
	reader *bufio.Reader
	key    []byte
	run    int
}

// cursors is a heap with the least key on top, and among equal keys the latest run.
type cursors []*cursor

func (c cursors) Len() int      { return len(c) }
func (c cursors) Swap(i, j int) { c[i], c[j] = c[j], c[i] }
func (c *cursors) Push(x any)   { *c = append(*c, x.(*cursor)) }

func (c cursors) Less(i, j int) bool {
	order := bytes.Compare(c[i].key, c[j].key)
	return order < 0 || order == 0 && c[i].run > c[j].run
}

func (c *cursors) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}

func (s *Sorter) merge(yield func(Pair) bool) (err error) {
	var open cursors
	start, bufferSize := int64(0), min(max(mergeMemory/len(s.ends), 4<<10), 128<<10)
	for run, end := range s.ends {
		next := &cursor{reader: s.spilled.section(start, end, bufferSize), run: run}
		if next.key, err = readRecord(next.reader, nil); err != nil {
			return err
		}
		heap.Push(&open, next)
		start = end
	}
	var pair Pair
	for first := true; len(open) > 0; first = false {
		top := open[0]
		if pair.Value, err = readRecord(top.reader, pair.Value); err != nil {
			return err
		}
		fresh := first || !bytes.Equal(top.key, pair.Key)
		if pair.Key, top.key = top.key, pair.Key; fresh && !yield(pair) {
			return nil
		}
		switch top.key, err = readRecord(top.reader, top.key); {
		case err == nil:
			heap.Fix(&open, 0)
		case errors.Is(err, errEnd):
			heap.Pop(&open)
		default:
			return err
		}
	}
	return nil
}
