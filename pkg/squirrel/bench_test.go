package squirrel

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
)

func benchmarkLines() (lines []byte) {
	for i := range 500_000 {
		lines = fmt.Appendf(lines, `{"n":%d,"id":"%016x","name":"user %016x","tags":["a","b"],"ok":true}`+"\n", i, rand.Uint64(), rand.Uint64())
	}
	return lines
}

func BenchmarkAddLines(b *testing.B) {
	lines := benchmarkLines()
	b.SetBytes(int64(len(lines)))
	for b.Loop() {
		check(b, newQueue(b, nil).NewWriter(b.Context(), WriterOptions{}).AddLines(bytes.NewReader(lines), "lines"))
	}
}

func BenchmarkDrainTo(b *testing.B) {
	queue, lines := newQueue(b, nil), benchmarkLines()
	check(b, queue.NewWriter(b.Context(), WriterOptions{}).AddLines(bytes.NewReader(lines), "lines"))
	b.SetBytes(int64(len(lines)))
	for b.Loop() {
		_, err := queue.DrainTo(b.Context(), io.Discard, Array, DrainOptions{Limits: Limits{Chunk: 1000}})
		check(b, err)
		_, err = queue.RewindLast(b.Context())
		check(b, err)
	}
}
