package machine

import (
	"context"
	"slices"
	"strings"
	"testing"
)

func TestChunkBytesEndsAChunkEarly(t *testing.T) {
	store, checkpoint := newStore(t)
	large := strings.Repeat("x", 1000)
	put(t, store, "a", "b", large, large, "c")
	var sizes []int
	options := Options{Checkpoint: checkpoint, Chunk: 100, ChunkBytes: 1000}
	must(t, New(store, options).Run(t.Context(), func(_ context.Context, chunk *Chunk) error {
		sizes = append(sizes, chunk.Len())
		return nil
	}))
	if want := []int{3, 1, 1}; !slices.Equal(sizes, want) {
		t.Errorf("chunks of %v, want %v", sizes, want)
	}
}
