package cmd

import (
	"context"
	"time"

	"lvl/pkg/squirrel"
)

// shipFullChunks ships beside a command that adds: after each poke, and at the
// finish. A failure is only a warning, since the records are stored.
func (s *shipper) shipFullChunks(ctx context.Context, queue *squirrel.Queue, chunk uint64) (poke func(), finish func() error) {
	const restAfterFailure = 10 * time.Second
	options := squirrel.DrainOptions{Limits: squirrel.Limits{Chunk: chunk}, FullOnly: true}
	poked, finishing, finished := make(chan struct{}, 1), make(chan struct{}), make(chan struct{})
	poke = func() {
		select {
		case poked <- struct{}{}:
		default:
		}
	}
	if s.follow {
		poke() // chunks may wait already
	}
	go func() {
		defer close(finished)
		var rest <-chan time.Time
		for wake, last := poked, false; !last; {
			select {
			case <-wake:
			case <-rest:
			case <-finishing:
				if last = true; wake == nil { // it has only just failed
					return
				}
			}
			wake, rest = poked, nil
			if err := s.drain(ctx, queue, options); err != nil && ctx.Err() == nil {
				warn(err)
				wake, rest = nil, time.After(restAfterFailure)
			}
		}
	}()
	return poke, func() error {
		close(finishing)
		<-finished
		return s.parkedError(queue)
	}
}
