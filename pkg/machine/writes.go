package machine

import (
	"lvl/internal/spool"
	"lvl/pkg/kv"
	"lvl/pkg/record"
)

// writes are a handler's results, kept until their turn to be committed.
type writes struct {
	tape
	conditional bool
	scratch     []byte
}

// The bits of an entry's first byte.
const (
	writeIfAbsent = 1 << iota
	writeIfValue
)

// add refuses what the store would, so that the fault is the handler's and not the commit's.
func (w *writes) add(store *kv.Store, write *record.Record) error {
	switch limits := store.Traits(); {
	case write.Sublevel == kv.Meta:
		return kv.Invalidf("a handler can only write to sublevels")
	case len(write.Sublevel) > kv.MaxPathLen:
		return kv.Invalidf("a sublevel path of %d bytes is over the limit of %d", len(write.Sublevel), kv.MaxPathLen)
	case len(write.Key) == 0 || len(write.Key) > limits.MaxKey:
		return kv.Invalidf("a key has 1 to %d bytes, not %d", limits.MaxKey, len(write.Key))
	case len(write.Value.Bytes) > limits.MaxValue:
		return kv.Invalidf("the value of %.80q has %d bytes, over the limit of %d", write.Key, len(write.Value.Bytes), limits.MaxValue)
	}
	var flags byte
	if write.IfAbsent {
		flags |= writeIfAbsent
	}
	if write.IfValue != nil {
		flags |= writeIfValue
	}
	w.conditional = w.conditional || flags != 0
	w.scratch = appendChangeHead(spool.Frame(append(w.scratch[:0], flags), write.IfValue), &write.Change)
	if write.Deleted {
		return w.tape.add(w.scratch)
	}
	return w.tape.add(w.scratch, write.Value.Bytes)
}

// take moves other's writes to the end of w.
func (w *writes) take(other *writes) error {
	if w.count == 0 {
		*w, *other = *other, *w
		return nil
	}
	w.conditional = w.conditional || other.conditional
	return other.each(func(entry []byte) error { return w.tape.add(entry) })
}

func (w *writes) addTo(batch *kv.Batch) error {
	var write record.Record
	return w.each(func(entry []byte) error {
		ifValue, change, _ := spool.Cut(entry[1:])
		if write.IfAbsent, write.IfValue = entry[0]&writeIfAbsent != 0, nil; entry[0]&writeIfValue != 0 {
			write.IfValue = ifValue
		}
		if err := decodeChange(&write.Change, change); err != nil {
			return err
		}
		return write.AddTo(batch)
	})
}

func (w *writes) close() {
	w.tape.close()
	w.conditional, w.scratch = false, nil
}
