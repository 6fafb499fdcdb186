package machine

import (
	"bytes"
	"iter"
)

func environment(change Change) []string {
	kind, key := "put", "LVL_KEY="+string(change.Key)
	if change.Deleted {
		kind = "del"
	}
	if bytes.IndexByte(change.Key, 0) >= 0 {
		key = "LVL_KEY" // unset, also where lvl itself inherited one
	}
	return []string{"LVL_SEQ=" + seqText(change.RawSeq), "LVL_TYPE=" + kind, "LVL_SUBLEVEL=" + change.Sublevel.String(), key}
}

// records yields the lines of a part of the chunk, joined into pieces that are worth a write.
func (c *Chunk) records(from, to int) iter.Seq2[[]byte, error] {
	const pieceSize = 32 << 10
	return func(yield func([]byte, error) bool) {
		piece := make([]byte, 0, min(2*c.changes.size+64*c.count, 2*pieceSize))
		for change, err := range c.part(from, to) {
			if err != nil {
				yield(nil, err)
				return
			}
			if piece = change.AppendRecord(piece); len(piece) >= pieceSize {
				if !yield(piece, nil) {
					return
				}
				piece = piece[:0]
			}
		}
		yield(piece, nil)
	}
}
