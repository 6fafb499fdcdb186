package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"
)

// A trial is a side at one size.
type trial struct {
	side
	n int
}

type result struct {
	figure, mebibytes float64
	records           int
	unit              string
}

func (r result) String() string {
	if r.unit != "" {
		return fmt.Sprintf("%.3g %s", r.figure, r.unit)
	}
	return fmt.Sprintf("%.3f s (%d)", r.figure, r.records)
}

// compare runs the trials in turn, round after round, so that a busy spell
// touches them alike. It returns the median figure and the peak memory of each.
func (b *bench) compare(trials ...trial) ([]result, error) {
	runs := make([][]result, len(trials))
	for round := range b.repeats {
		for i, t := range trials {
			// This figure is an average already, and filling the server again would take long.
			if round > 0 && t.unit != "" && t.server != "" {
				continue
			}
			got, err := b.measure(t)
			if err != nil {
				return nil, err
			}
			runs[i] = append(runs[i], got)
		}
	}
	results := make([]result, len(trials))
	for i, all := range runs {
		slices.SortFunc(all, func(a, b result) int { return cmp.Compare(a.figure, b.figure) })
		results[i] = all[len(all)/2]
		for _, r := range all {
			results[i].mebibytes = max(results[i].mebibytes, r.mebibytes)
		}
	}
	return results, nil
}

func (b *bench) measure(t trial) (r result, err error) {
	r = result{records: max(t.n/max(t.fewer, 1), 2), unit: t.unit}
	sh, err := b.newShell(t.side, r.records)
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(sh.dir)
	if t.server != "" {
		server := sh.command(b.ctx, "start_"+t.server+" >server.log 2>&1")
		if err := server.Start(); err != nil {
			return r, err
		}
		defer func() {
			_ = server.Cancel()
			_ = server.Wait()
			// This also runs after an interrupt.
			err = cmp.Or(err, sh.run(context.WithoutCancel(b.ctx), "after "+t.server))
		}()
		if err := sh.run(b.ctx, "await ready_"+t.server+" || { cat server.log; false; }"); err != nil {
			return r, err
		}
	}
	if err := sh.run(b.ctx, t.before+"\nsettle"); err != nil {
		return r, err
	}
	// GNU time is small, which matters because a child's peak memory starts at its parent's.
	start := time.Now()
	if err := sh.run(b.ctx, t.run, "time", "--format=%M", "--output=kibibytes"); err != nil {
		return r, err
	}
	r.figure = time.Since(start).Seconds()
	if err := sh.run(b.ctx, "note_server_memory\n"+t.check); err != nil {
		return r, fmt.Errorf("the job was not done: %w", err)
	}
	if t.unit != "" {
		if r.figure, err = sh.sum("figure"); err != nil {
			return r, err
		}
	}
	kibibytes, err := sh.sum("kibibytes")
	r.mebibytes = kibibytes / 1024
	return r, err
}
