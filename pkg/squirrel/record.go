package squirrel

import (
	"fmt"

	"lvl/pkg/kv"
)

// A Record is one element of a queue.
type Record struct {
	ID     ID
	Parent ID
	// Time is when the record entered its queue, in microseconds since the
	// epoch. The store sets it, and it rises strictly within a queue.
	Time int64
	Data kv.Value
}

// A stored record is a byte of these flags, the id, any parent, and the data.
const (
	flagJSON = 1 << iota
	flagParent

	longestHead = 1 + 2*len(ID{})
)

func (r *Record) appendHead(dst []byte) []byte {
	var flags byte
	if r.Data.JSON {
		flags = flagJSON
	}
	if r.Parent.IsZero() {
		return append(append(dst, flags), r.ID[:]...)
	}
	return append(append(append(dst, flags|flagParent), r.ID[:]...), r.Parent[:]...)
}

// decode overwrites r, whose data then shares memory with the entry.
func (r *Record) decode(entry kv.Entry) error {
	stored, head := entry.Data, 1+len(ID{})
	if len(stored) > 0 && stored[0]&flagParent != 0 {
		head = longestHead
	}
	if len(stored) < head || stored[0]&^(flagJSON|flagParent) != 0 {
		return fmt.Errorf("%w: record %d has a bad header", kv.ErrDamaged, entry.Seq)
	}
	r.ID, r.Parent, r.Time = ID(stored[1:]), ID{}, entry.Time
	copy(r.Parent[:], stored[1+len(ID{}):head])
	r.Data.Bytes, r.Data.JSON = stored[head:], stored[0]&flagJSON != 0
	return nil
}
