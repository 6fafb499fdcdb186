package machine

import (
	"context"
	"errors"
)

// A Handler finishes a chunk by returning nil, and fails it with any other error.
type Handler func(ctx context.Context, chunk *Chunk) error

// ErrSkip is returned by the function given to [Each] to pass over a change.
var ErrSkip = errors.New("skip this change")

// Each returns a handler that takes one change at a time. The chunk is there for [Chunk.Apply] and [Chunk.Park].
func Each(handle func(ctx context.Context, change Change, chunk *Chunk) error) Handler {
	return func(ctx context.Context, chunk *Chunk) error {
		for change, err := range chunk.Changes() {
			if err == nil {
				err = handle(ctx, change, chunk)
			}
			if errors.Is(err, ErrSkip) {
				chunk.skipped++
			} else if err != nil {
				return err
			}
		}
		return nil
	}
}
