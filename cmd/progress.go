package cmd

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

const progressEvery = 250 * time.Millisecond

// inBytes is the unit of a progress that counts bytes.
const inBytes = "bytes"

// A progress shows how far a long command is, on a terminal only. It appears
// after a moment, and leaves no trace. It is safe for concurrent use.
type progress struct {
	// done and total count the units of work. A total of 0 is unknown.
	done, total atomic.Int64
	// stop removes the display, which also happens when the action returns.
	stop func()

	unit string
	// describe, if not nil, gives the text that precedes the figures.
	describe func() string
}

// startProgress counts in a unit such as "records" or inBytes.
func (c *call) startProgress(unit string, total int64, describe func() string) *progress {
	p := &progress{unit: unit, describe: describe, stop: func() {}}
	p.total.Store(total)
	if !stderr.terminal || dumbTerminal() {
		return p
	}
	quit := make(chan struct{})
	var shown sync.WaitGroup
	shown.Go(func() { p.show(quit) })
	p.stop = sync.OnceFunc(func() {
		close(quit)
		shown.Wait()
		stderr.setStatus("")
	})
	c.atEnd(func() error { p.stop(); return nil })
	return p
}

func (p *progress) show(quit <-chan struct{}) {
	start := time.Now()
	for wait := 2 * progressEvery; ; wait = progressEvery {
		select {
		case <-quit:
			return
		case <-time.After(wait):
			stderr.setStatus(p.text(time.Since(start)))
		}
	}
}

func (p *progress) text(elapsed time.Duration) string {
	stage := ""
	if p.describe != nil {
		stage = p.describe() + ": " // first, as it may bring the figures up to date
	}
	done, total := p.done.Load(), p.total.Load()
	rate := float64(done) / elapsed.Seconds()
	text := fmt.Sprintf("%s %s, %s/s", countText(done), p.unit, countText(int64(rate+0.5)))
	if p.unit == inBytes {
		text = fmt.Sprintf("%s, %s/s", sizeText(done), sizeText(int64(rate)))
	}
	if 0 < done && done < total {
		left := time.Duration(math.Ceil(float64(total-done)/rate)) * time.Second
		text += fmt.Sprintf(", %d%%, %s left", 100*done/total, durationText(left))
	}
	return stage + text
}
