package watch

import (
	"bytes"

	"lvl/pkg/kv"
)

// A Subscription names keys to watch. Make one with [Key], [Between] or [Prefix].
type Subscription struct {
	shape       shape
	first, last []byte
	backfill    bool
	above       []byte
}

type shape int

const (
	shapeBetween shape = iota
	shapeKey
	shapePrefix
)

// Key subscribes to one key.
func Key(key []byte) Subscription { return Subscription{shape: shapeKey, first: key} }

// Prefix subscribes to the keys that start with prefix.
func Prefix(prefix []byte) Subscription { return Subscription{shape: shapePrefix, first: prefix} }

// Between subscribes to the keys from first through last. A nil end is open.
func Between(first, last []byte) Subscription { return Subscription{first: first, last: last} }

// WithBackfill asks first for the stored keys of s that are above a key, or for all of them if it is nil.
func (s Subscription) WithBackfill(above []byte) Subscription {
	s.backfill, s.above = true, above
	return s
}

// A request is a subscription as the watcher works with it: mapped, checked and in memory of its own.
type request struct {
	keys     span
	backfill *kv.Range
	remove   bool
}

// A span is a range in comparable form. As no key is empty, an empty end stands for an open one.
type span struct{ start, end string }

func spanOf(keys kv.Range) span {
	if keys.Empty() {
		return span{"\x00", "\x00"}
	}
	return span{string(keys.Start), string(keys.End)}
}

func (w *Watcher) resolve(s Subscription) (request, error) {
	var err error
	mapKey := func(key []byte, required bool) []byte {
		if key == nil && !required {
			return nil
		}
		if w.options.MapKey != nil {
			key = w.options.MapKey(key)
		}
		if limit := w.store.Traits().MaxKey; len(key) > limit {
			err = kv.Invalidf("a key of %d bytes is over the limit of %d", len(key), limit)
		}
		return append(make([]byte, 0, len(key)), key...)
	}

	keys := kv.Range{Start: mapKey(s.first, s.shape != shapeBetween)}
	switch {
	case s.shape == shapeKey && len(keys.Start) == 0:
		err = kv.Invalidf("a key cannot be empty; the empty prefix matches every key")
	case s.shape == shapeKey:
		keys.End = kv.After(keys.Start)
	case s.shape == shapePrefix:
		keys = kv.Prefixed(keys.Start)
	case s.last != nil:
		keys.End = kv.After(mapKey(s.last, true))
	}

	resolved := request{keys: spanOf(keys)}
	switch {
	case w.options.Initial, s.backfill && s.above == nil:
		resolved.backfill = new(keys)
	case s.backfill:
		resolved.backfill = new(keys.Intersect(kv.Range{Start: kv.After(mapKey(s.above, true))}))
	}
	return resolved, err
}

// Template returns a function for [Options.MapKey] that puts the key in the place of each {} in text.
func Template(text string) (func(key []byte) []byte, error) {
	parts := bytes.Split([]byte(text), []byte("{}"))
	if len(parts) == 1 {
		return nil, kv.Invalidf("key map %q needs {} where the key goes, as in 'user:{}'", text)
	}
	return func(key []byte) []byte { return bytes.Join(parts, key) }, nil
}
