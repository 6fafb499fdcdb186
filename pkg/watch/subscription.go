package watch

import (
	"bytes"

	"lvl/pkg/kv"
)

// A Subscription names keys to watch. Make one with [Key], [Between] or [Prefix].
type Subscription struct {
	shape              shape
	first, last, above bound
	backfill           bool
}

type shape int

const (
	shapeBetween shape = iota
	shapeKey
	shapePrefix
)

// A bound is a key, or else an open end.
type bound struct {
	key string
	set bool
}

func boundOf(key []byte) bound { return bound{string(key), key != nil} }

// Key subscribes to one key.
func Key(key []byte) Subscription {
	return Subscription{shape: shapeKey, first: bound{string(key), true}}
}

// Prefix subscribes to the keys that start with prefix.
func Prefix(prefix []byte) Subscription {
	return Subscription{shape: shapePrefix, first: bound{string(prefix), true}}
}

// Between subscribes to the keys from first through last. A nil end is open.
func Between(first, last []byte) Subscription {
	return Subscription{first: boundOf(first), last: boundOf(last)}
}

// WithBackfill asks first for the stored keys of s that are above a key, or for all of them if it is nil.
func (s Subscription) WithBackfill(above []byte) Subscription {
	s.backfill, s.above = true, boundOf(above)
	return s
}

// A request is a subscription as the watcher works with it: mapped and checked.
type request struct {
	keys     span
	backfill *kv.Range
	remove   bool
}

// A span is a range in comparable form. As no key is empty, an empty end stands for an open one.
type span struct{ start, end string }

func spanOf(keys kv.Range) span { return span{string(keys.Start), string(keys.End)} }

func (s span) toRange() kv.Range {
	if s.end == "" {
		return kv.Range{Start: []byte(s.start)}
	}
	return kv.Range{Start: []byte(s.start), End: []byte(s.end)}
}

func (w *Watcher) resolve(s Subscription) (request, error) {
	for _, b := range [...]*bound{&s.first, &s.last, &s.above} {
		if b.set && w.options.MapKey != nil {
			b.key = string(w.options.MapKey([]byte(b.key)))
		}
		if b.key == "" { // a bound or a prefix may be empty
			continue
		}
		if err := w.store.CheckKey([]byte(b.key)); err != nil {
			return request{}, err
		}
	}

	keys := span{start: s.first.key}
	switch {
	case s.shape == shapeKey && s.first.key == "":
		return request{}, kv.Invalidf("a key cannot be empty; the empty prefix matches every key")
	case s.shape == shapeKey:
		keys.end = s.first.key + "\x00"
	case s.shape == shapePrefix:
		keys.end = string(kv.Prefixed([]byte(s.first.key)).End)
	case s.last.set:
		keys.end = s.last.key + "\x00"
	}

	switch {
	case w.options.Initial:
		return request{keys: keys, backfill: new(keys.toRange())}, nil
	case s.backfill: // no key is empty, so all are above an open bound
		return request{keys: keys, backfill: new(keys.toRange().Intersect(kv.Range{Start: kv.After([]byte(s.above.key))}))}, nil
	}
	return request{keys: keys}, nil
}

// Template returns a function for [Options.MapKey] that puts the key in the place of each {} in text.
func Template(text string) (func(key []byte) []byte, error) {
	parts := bytes.Split([]byte(text), []byte("{}"))
	if len(parts) == 1 {
		return nil, kv.Invalidf("key map %q needs {} where the key goes, as in 'user:{}'", text)
	}
	return func(key []byte) []byte { return bytes.Join(parts, key) }, nil
}
