package watch

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"lvl/pkg/kv"
)

// BenchmarkReplay times reading subscriptions and then replaying 100,000 changes to random keys.
func BenchmarkReplay(b *testing.B) {
	store, random := newStore(b, kv.Options{}), rand.New(rand.NewPCG(1, 2))
	var keys, ranges []byte
	err := store.Update(b.Context(), func(batch *kv.Batch) error {
		for i := range 100_000 {
			key := fmt.Sprintf("user:%012x", random.Int64N(1<<48))
			if i < 10_000 {
				keys, ranges = fmt.Appendf(keys, "%q\n", key), fmt.Appendf(ranges, "[%q,%q]\n", key, key+"z")
			}
			_ = batch.Put(kv.Root, []byte(key), kv.Text(make([]byte, 80))) // an error sticks
		}
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
	for name, lines := range map[string][]byte{"one": []byte(`["a","b"]`), "keys": keys, "ranges": ranges} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				w := New(store, Options{Since: new(uint64(0)), Once: true})
				_ = w.Listen(bytes.NewReader(lines), name) // an error would end the watch
				for _, err := range w.Changes(b.Context()) {
					if err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
