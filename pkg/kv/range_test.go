package kv

import (
	"bytes"
	"slices"
	"testing"
)

// keysUpTo returns every key of at most that length over the bytes at which ranges go wrong.
func keysUpTo(length int) [][]byte {
	keys := [][]byte{{}}
	for i := 0; len(keys[i]) < length; i++ {
		for _, b := range []byte{0, 1, 0xfe, 0xff} {
			keys = append(keys, append(bytes.Clone(keys[i]), b))
		}
	}
	return keys
}

func TestPrefixedAndAfter(t *testing.T) {
	for _, bound := range keysUpTo(3) {
		for _, key := range keysUpTo(4) {
			if Prefixed(bound).Contains(key) != bytes.HasPrefix(key, bound) {
				t.Fatalf("prefix %q is wrong about %q", bound, key)
			}
			if (Range{Start: After(bound)}).Contains(key) != (bytes.Compare(key, bound) > 0) {
				t.Fatalf("after %q is wrong about %q", bound, key)
			}
		}
	}
}

func TestIntersectAndEmpty(t *testing.T) {
	var ranges []Range
	bounds, keys := append(keysUpTo(1), nil), keysUpTo(2)
	for _, start := range bounds {
		for _, end := range bounds {
			ranges = append(ranges, Range{start, end})
		}
	}
	for _, a := range ranges {
		for _, b := range ranges {
			both := a.Intersect(b)
			wrong := func(key []byte) bool { return both.Contains(key) != (a.Contains(key) && b.Contains(key)) }
			if slices.ContainsFunc(keys, wrong) || both.Empty() == slices.ContainsFunc(keys, both.Contains) {
				t.Fatalf("%q and %q give %q, empty: %v", a, b, both, both.Empty())
			}
		}
	}
}
