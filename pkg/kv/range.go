package kv

import (
	"bytes"
	"slices"
)

// A Range is the keys from Start up to but not including End. A nil end is open.
type Range struct{ Start, End []byte }

// Prefixed returns the range of keys that start with prefix.
func Prefixed(prefix []byte) Range {
	for i, b := range slices.Backward(prefix) {
		if b != 0xff {
			return Range{Start: prefix, End: append(bytes.Clone(prefix[:i]), b+1)}
		}
	}
	return Range{Start: prefix}
}

// After returns the first key above key. As a Start it excludes key; as an End it includes it.
func After(key []byte) []byte { return append(slices.Clip(key), 0) }

// Contains reports whether key lies in r.
func (r Range) Contains(key []byte) bool {
	return bytes.Compare(key, r.Start) >= 0 && (r.End == nil || bytes.Compare(key, r.End) < 0)
}

// Empty reports whether no key can lie in r.
func (r Range) Empty() bool { return r.End != nil && bytes.Compare(r.Start, r.End) >= 0 }

// Intersect returns the keys that lie in both ranges.
func (r Range) Intersect(other Range) Range {
	if bytes.Compare(other.Start, r.Start) > 0 {
		r.Start = other.Start
	}
	if r.End == nil || other.End != nil && bytes.Compare(other.End, r.End) < 0 {
		r.End = other.End
	}
	return r
}

// A Selection is a range of keys in one sublevel, or in it and all below it.
// The zero Selection is all of the root.
type Selection struct {
	Sublevel  Path
	Recursive bool
	Range     Range
}

// Covers reports whether s reaches into sublevel.
func (s Selection) Covers(sublevel Path) bool {
	return sublevel == s.Sublevel || s.Recursive && s.Sublevel.Contains(sublevel)
}

// Contains reports whether s includes that key.
func (s Selection) Contains(sublevel Path, key []byte) bool {
	return s.Covers(sublevel) && s.Range.Contains(key)
}
