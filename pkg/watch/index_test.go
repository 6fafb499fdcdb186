package watch

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lvl/pkg/kv"
)

// Keys that often share prefixes, some longer than a head, and hold the least and greatest bytes.
var anyKey = rapid.Custom(func(t *rapid.T) []byte {
	parts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "\x00", "\xff", "longer than 8"}), 1, 3).Draw(t, "parts")
	return []byte(strings.Join(parts, ""))
})

func TestIndexAgreesWithAScan(t *testing.T) {
	bound := rapid.OneOf(anyKey, anyKey, anyKey, rapid.Just([]byte(nil)))
	rapid.Check(t, func(t *rapid.T) {
		x := newIndex(nil)
		var held []kv.Range
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				key := anyKey.Draw(t, "key")
				keys := rapid.SampledFrom([]kv.Range{
					kv.Prefixed(key), {Start: key, End: kv.After(key)}, {Start: bound.Draw(t, "start"), End: bound.Draw(t, "end")},
				}).Draw(t, "range")
				x.update(spanOf(keys), +1)
				held = append(held, keys)
			},
			"drop": func(t *rapid.T) {
				if len(held) == 0 {
					t.Skip()
				}
				i := rapid.IntRange(0, len(held)-1).Draw(t, "which")
				x.update(spanOf(held[i]), -1)
				held = slices.Delete(held, i, i+1)
			},
			"look": func(t *rapid.T) {
				for _, key := range rapid.SliceOfN(anyKey, 20, 20).Draw(t, "keys") {
					if want := slices.ContainsFunc(held, func(r kv.Range) bool { return r.Contains(key) }); x.contains(key) != want {
						t.Fatalf("contains(%q) is not %v", key, want)
					}
				}
			},
		})
	})
}

func TestIndexStaysSmall(t *testing.T) {
	const n = 10_000
	x := newIndex(nil)
	spanAt := func(i int) span { return spanOf(kv.Prefixed(fmt.Appendf(nil, "%d/", i*7919%n))) }
	for i := range n {
		x.update(spanAt(i), +1)
		if !x.contains([]byte(spanAt(i).start)) || len(x.runs) > bits.Len(n)+1 {
			t.Fatalf("after %d spans: %d runs, or the last is not found", i, len(x.runs))
		}
	}
	for i := range 10 * n {
		x.update(spanOf(kv.Prefixed(fmt.Appendf(nil, "passing %d", i))), +1)
		x.update(spanOf(kv.Prefixed(fmt.Appendf(nil, "passing %d", i))), -1)
	}
	edges := len(x.fresh)
	for _, run := range x.runs {
		edges += len(run.edges)
	}
	if edges > 8*n {
		t.Errorf("%d edges for %d spans", edges, n)
	}
}
