package tail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"lvl/pkg/kv"
)

// A Scan is a log and its rotations at one moment, each with the offset to go on from.
type Scan struct {
	log       *Log
	files     []*file // in the order to read them, so live is last
	live      *file
	opened    []*file
	absent    *mark // of a log that is missing for now
	truncated bool
	lost      []string
	doubts    []error
	gap       string // a missing rotation

	reading *file
	recent  []byte // ends with the window before reading's offset
}

// Scan finds what the log has gained since a position, which is nil the first
// time. A log that is missing then is a [kv.ErrInvalid], unless it is awaited.
func (l *Log) Scan(ctx context.Context, saved []byte, await bool) (*Scan, error) {
	var previous position
	if saved != nil {
		var err error
		if previous, err = decodePosition(saved); err != nil {
			return nil, fmt.Errorf("%s: %w", l.path, err)
		}
	}
	for gap, tries := "", 1; ; tries++ {
		s := &Scan{log: l, truncated: previous.truncated, lost: slices.Clip(previous.lost)}
		err := s.find(previous.marks, saved == nil)
		if err == nil && saved == nil && s.live == nil && !await {
			err = kv.Invalidf("%s does not exist", l.path)
		}
		pause := settleTime
		if err == nil && s.gap != "" && s.gap != gap {
			gap, pause, err = s.gap, l.gapTime, ErrMoved
		} else if err == nil && s.gap != "" {
			s.lose("%s was removed before it was read", gap)
		}
		if err == nil {
			return s, nil
		}
		s.closeAllBut(nil)
		if !errors.Is(err, ErrMoved) {
			return nil, err
		}
		if tries == mostScans {
			return nil, fmt.Errorf("%s is never the same when read twice, so it has no offset to remember", l.path)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

func (s *Scan) find(marks []mark, first bool) (err error) {
	// The log's size is taken before those of its rotations. So if a writer moves
	// from the old file to the new, no line of the new is taken before one of the old.
	if s.live, err = s.log.openLive(); err != nil {
		return err
	}
	if s.live != nil {
		s.opened = append(s.opened, s.live)
	}
	listed, err := s.log.list(s.live, stampOf)
	s.opened = append(s.opened, listed...)
	if err != nil {
		return err
	}
	m := &matcher{log: s.log, marks: marks, live: s.live, rotated: slices.Clone(listed), scan: s}
	if err := m.run(); err != nil {
		return err
	}
	s.files = m.rotated
	slices.SortStableFunc(s.files, func(a, b *file) int {
		return cmp.Compare(a.order(len(marks)), b.order(len(marks)))
	})
	for i, f := range s.files {
		// A writer may still have the newest one open, unless that is a copy.
		f.final = f.final || f.packing != "" || i < len(s.files)-1 || !first && !f.known && m.inPlace()
		if first && !s.log.options.Backlog {
			if !f.open() && errors.Is(f.err, fs.ErrPermission) {
				f.err = nil
			}
			f.skip()
		}
	}
	if s.live != nil {
		s.files = append(s.files, s.live)
	}
	for _, f := range s.files {
		if f.Unread = !f.Closed && (f.packing != "" || f.Offset < f.Size); f.Unread {
			f.open()
		}
	}
	return s.verify(listed)
}

// order puts the known files as they were, and then the others by their names.
func (f *file) order(marks int) int {
	if f.known {
		return f.rank
	}
	return marks
}

// verify fails with ErrMoved if a rotation overlapped the scan, which may then have missed a file.
func (s *Scan) verify(listed []*file) error {
	for _, f := range slices.Concat(s.opened, s.files) {
		if f.err != nil {
			return f.err
		}
	}
	again, err := s.log.list(s.live, stampOf)
	if err != nil {
		return err
	}
	info, err := os.Stat(s.log.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	same := func(a, b *file) bool { return a.path == b.path && a.Inode == b.Inode }
	switch {
	case !slices.EqualFunc(listed, again, same), (s.live == nil) != (info == nil):
		return ErrMoved
	case s.live == nil:
		return nil
	case inode(info) != s.live.Inode:
		return ErrMoved
	}
	return s.live.unchanged()
}

// Doubts returns what may have cost lines, though nothing shows that it did.
func (s *Scan) Doubts() []error { return s.doubts }

// Position returns the position after the last line taken. It may be called from [Reader.Line].
func (s *Scan) Position() []byte {
	s.seal()
	now := position{truncated: s.truncated, lost: s.lost}
	for _, f := range s.files {
		now.marks = append(now.marks, f.mark)
	}
	if s.absent != nil {
		now.marks = append(now.marks, *s.absent)
	}
	return now.encode()
}

// Close releases the scan's files. The log keeps the live one, in case it is deleted before the next scan.
func (s *Scan) Close() {
	s.closeAllBut(s.live)
	if s.live != nil {
		s.log.hold(s.live.handle)
	} else {
		s.log.hold(nil)
	}
}

func (s *Scan) closeAllBut(kept *file) {
	for _, f := range s.opened {
		if f != kept {
			f.close()
		}
	}
}
