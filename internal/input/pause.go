package input

import (
	"context"
	"io"
	"os"
	"time"
)

// Patience is a wait that tells a writer that has paused from one that is refilling a pipe.
const Patience = 5 * time.Millisecond

// OnPause returns a reader that calls paused, on the reading goroutine, before
// it blocks for longer than patience. An error from paused fails the read.
// Only an *os.File can say that it has data, so any other reader counts as
// pausing before each read. A regular file never pauses.
//
// Once ctx is done, reads fail with its cause, including one that is blocked.
func OnPause(ctx context.Context, r io.Reader, patience time.Duration, paused func() error) io.Reader {
	return &pausing{ctx: ctx, source: r, patience: patience, paused: paused}
}

type pausing struct {
	ctx      context.Context
	source   io.Reader
	patience time.Duration
	paused   func() error
	buffer   []byte // of a blocked read, which may outlive its caller
}

func (p *pausing) Read(into []byte) (int, error) {
	if p.ctx.Err() != nil {
		return 0, context.Cause(p.ctx)
	}
	if file, ok := p.source.(*os.File); ok && readable(file, p.patience) {
		return file.Read(into)
	}
	if err := p.paused(); err != nil {
		return 0, err
	}
	if p.buffer == nil {
		p.buffer = make([]byte, 64<<10)
	}
	var n int
	done, buffer := make(chan error, 1), p.buffer[:min(len(into), len(p.buffer))]
	go func() {
		var err error
		n, err = p.source.Read(buffer)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(into, buffer[:n]), err
	case <-p.ctx.Done():
		return 0, context.Cause(p.ctx)
	}
}
