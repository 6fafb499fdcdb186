package tail

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"lvl/internal/input"
	"lvl/pkg/kv"
)

// A Reader takes a scan's lines. An error from one of its functions ends the reading.
type Reader struct {
	// Line takes a line, without its "\n" and valid during the call. If it
	// fails the line is not taken, and a [kv.ErrInvalid] becomes a [*LineError].
	Line func(line []byte) error
	// Start, if set, sees the first bytes of each file that has lines to take.
	Start func(head []byte, path string) error
	// MaxLine, unless zero, lowers the limit of 64 MiB. A longer line is skipped and reported as lost.
	MaxLine int
}

// A LineError says which line a [Reader] found invalid.
type LineError struct {
	Path   string
	Number int
	Err    error
}

func (e *LineError) Error() string { return fmt.Sprintf("%s line %d: %v", e.Path, e.Number, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

// Read hands over the new lines, oldest first. A last line without its "\n"
// waits until it has one, or until its file can no longer be written to.
//
// If lines are gone it returns a [*LostError] after all others. Until then the
// position remembers the loss, so that an interruption cannot hide it.
func (s *Scan) Read(ctx context.Context, reader Reader) error {
	if reader.MaxLine == 0 {
		reader.MaxLine = input.MaxLine
	}
	for _, f := range s.files {
		if !f.Unread {
			continue
		}
		if reader.Start != nil {
			if err := reader.Start(f.head, f.path); err != nil {
				return err
			}
		}
		if err := s.readFile(ctx, f, reader); err != nil {
			return err
		}
	}
	if lost := s.lost; len(lost) > 0 {
		s.lost = nil
		return &LostError{lost}
	}
	return nil
}

func (s *Scan) readFile(ctx context.Context, f *file, reader Reader) error {
	recent, _ := f.before(f.Offset)
	if f.err != nil {
		return f.err
	}
	s.reading, s.recent = f, recent
	defer func() {
		s.seal()
		s.reading = nil
	}()
	var stopped error
	take := func(line []byte) bool {
		if stopped = context.Cause(ctx); stopped == nil {
			stopped = reader.Line(line)
		}
		return stopped == nil
	}
	var err error
	if f.Offset == 0 && s.truncated && bytes.HasPrefix(f.head, []byte{0}) {
		err = s.skipHole(f)
	}
	if err == nil {
		err = s.readLines(f, reader.MaxLine, take)
	}
	switch {
	case errors.Is(stopped, kv.ErrInvalid):
		return &LineError{Path: f.path, Number: f.lineNumber(), Err: stopped}
	case stopped != nil:
		return stopped
	case isFault(err):
		return err
	case !errors.Is(err, io.EOF):
		s.lose("%s is unreadable after byte %d: %v", f.path, f.Offset, err)
	}
	f.Closed = f.packing != ""
	f.Unread = !f.Closed && f.Offset < f.Size
	return nil
}

// readLines returns io.EOF at the end of the whole lines, or nil if take refused one.
func (s *Scan) readLines(f *file, maxLine int, take func([]byte) bool) error {
	var lines *input.Lines
	for {
		if lines == nil {
			content, err := f.content(f.Offset)
			if err != nil {
				return err
			}
			lines = input.NewLines(content, f.path)
		}
		line, err := lines.Next()
		switch {
		case err != nil && errors.Is(err, kv.ErrInvalid), len(line) > maxLine:
			start := f.Offset
			if err := s.skipLine(f); err != nil {
				return err
			}
			s.lose("%s has a line over the limit of %d MiB at byte %d, which was skipped", f.path, maxLine>>20, start)
			lines = nil
		case err != nil:
			return err
		case !lines.Whole() && !f.final:
			return io.EOF
		case !take(line):
			return nil
		default:
			if s.advance(line); lines.Whole() {
				s.advance([]byte{'\n'})
			}
		}
	}
}

// advance moves the offset of the file being read past data.
func (s *Scan) advance(data []byte) {
	s.reading.Offset += int64(len(data))
	if len(s.recent) > 8*window {
		s.recent = append(s.recent[:0], lastWindow(s.recent)...)
	}
	s.recent = append(s.recent, lastWindow(data)...)
}

// seal brings the hash of the file being read up to its offset.
func (s *Scan) seal() {
	if s.reading != nil {
		s.reading.Last = hash(lastWindow(s.recent))
	}
}

func lastWindow(data []byte) []byte { return data[max(len(data)-window, 0):] }

// lineNumber returns the number of the line at the file's offset.
func (f *file) lineNumber() int {
	number := 1
	content, err := f.content(0)
	for lines := bufio.NewReader(io.LimitReader(content, f.Offset)); err == nil || errors.Is(err, bufio.ErrBufferFull); {
		if _, err = lines.ReadSlice('\n'); err == nil {
			number++
		}
	}
	return number
}
