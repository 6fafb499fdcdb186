package tail

import (
	"bytes"
	"errors"
	"io"
)

// skipHole passes the NULs that stand for what was truncated, where a writer has kept its own offset.
func (s *Scan) skipHole(f *file) error {
	return s.skipUntil(f, func(data []byte) (int, bool) {
		rest := bytes.TrimLeft(data, "\x00")
		return len(data) - len(rest), len(rest) > 0
	})
}

// skipLine passes one line, or returns io.EOF and stays if its end may yet come.
func (s *Scan) skipLine(f *file) error {
	offset, recent := f.Offset, bytes.Clone(s.recent)
	err := s.skipUntil(f, func(data []byte) (int, bool) {
		line, _, whole := bytes.Cut(data, []byte{'\n'})
		return min(len(line)+1, len(data)), whole
	})
	if err == nil || errors.Is(err, io.EOF) && f.final {
		return nil
	}
	f.Offset, s.recent = offset, recent
	return err
}

// skipUntil advances by as much of each piece of content as cut says, until it is done.
func (s *Scan) skipUntil(f *file, cut func([]byte) (size int, done bool)) error {
	content, err := f.content(f.Offset)
	for buffer := make([]byte, 64<<10); err == nil; {
		var n int
		n, err = content.Read(buffer)
		size, done := cut(buffer[:n])
		if s.advance(buffer[:size]); done {
			return nil
		}
	}
	return err
}
