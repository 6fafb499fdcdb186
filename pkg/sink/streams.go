package sink

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

const (
	// smallestPipe and largestPipe bound how much a pipe holds.
	smallestPipe = 4 << 10
	largestPipe  = 1 << 20
	// lingerTime is how long output is awaited from processes that a command left behind.
	lingerTime = 250 * time.Millisecond
)

// streams are the stdin, stdout and stderr of one run.
type streams struct {
	files   [3]*os.File // as the child gets them
	lent    []*os.File  // those of files that were opened for it
	source  io.Reader
	short   *bytes.Reader // source, if it fits the pipe
	feed    *os.File      // the pipe that source is yet to be copied to
	outputs []output
	copies  errgroup.Group
}

type output struct {
	pipe *os.File
	to   io.Writer
}

func connect(run Run) (*streams, error) {
	s := new(streams)
	err := errors.Join(s.connectInput(run.Stdin), s.connectOutput(1, run.Stdout), s.connectOutput(2, run.Stderr))
	if err != nil {
		s.close()
	}
	return s, err
}

func (s *streams) connectInput(source io.Reader) error {
	if source == nil {
		source = bytes.NewReader(nil)
	}
	newPipe := os.Pipe
	if short, ok := source.(*bytes.Reader); ok && short.Len() <= smallestPipe {
		s.short, newPipe = short, plainPipe
	}
	theirs, ours, err := newPipe()
	if err == nil {
		s.lend(0, theirs)
		s.source, s.feed = source, ours
	}
	return err
}

func (s *streams) connectOutput(descriptor int, to io.Writer) error {
	if file, ok := to.(*os.File); ok {
		s.files[descriptor] = file
		return nil
	}
	if to == nil {
		to = io.Discard
	}
	ours, theirs, err := os.Pipe()
	if err == nil {
		s.lend(descriptor, theirs)
		s.outputs = append(s.outputs, output{ours, to})
	}
	return err
}

func (s *streams) lend(descriptor int, file *os.File) {
	s.files[descriptor], s.lent = file, append(s.lent, file)
}

// pump starts the copying once the guard knows of the child, so that nothing
// that could outlive us is given data. If the caller's side fails, the child is
// killed before its pipe closes, lest it take half an input for the whole.
func (s *streams) pump(kill func()) {
	if s.short != nil {
		_, _ = s.short.WriteTo(s.feed) // the pipe has room, and we still hold its other end
		_ = s.feed.Close()
		s.feed = nil
	}
	for _, file := range s.lent {
		_ = file.Close()
	}
	start := func(pipe *os.File, transfer func() error) {
		s.copies.Go(func() error {
			defer pipe.Close()
			err := transfer()
			if err != nil {
				kill()
			}
			return err
		})
	}
	if s.feed != nil {
		start(s.feed, func() error {
			source := &watchedReader{reader: s.source}
			_ = copyPooled(s.feed, source) // a command need not read its input
			return source.err
		})
	}
	var writing sync.Mutex // both outputs may go to one writer
	for _, output := range s.outputs {
		start(output.pipe, func() error { return collect(lockedWriter{&writing, output.to}, output.pipe) })
	}
}

// finish ends the copying once the child has exited, even if others still hold its pipes.
func (s *streams) finish() error {
	deadline := time.Now().Add(lingerTime)
	if s.feed != nil {
		_ = s.feed.SetWriteDeadline(deadline)
	}
	for _, output := range s.outputs {
		_ = output.pipe.SetReadDeadline(deadline)
	}
	return s.copies.Wait()
}

// close releases streams that were never pumped.
func (s *streams) close() {
	for _, file := range append(s.lent, s.feed) {
		_ = file.Close()
	}
	for _, output := range s.outputs {
		_ = output.pipe.Close()
	}
}

// collect copies a pipe to its end. Past the deadline it still takes what the
// pipe holds, so a slow writer loses none of what the command itself wrote.
func collect(to io.Writer, pipe *os.File) error {
	if err := copyPooled(to, pipe); !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	raw, err := pipe.SyscallConn()
	if err != nil {
		return err
	}
	rest, size := make([]byte, largestPipe), 0
	if err := raw.Control(func(fd uintptr) { size, _ = syscall.Read(int(fd), rest) }); err != nil || size <= 0 {
		return err
	}
	_, err = to.Write(rest[:size])
	return err
}

// hungUp reports whether output is a file whose reader has gone.
func hungUp(output io.Writer) bool {
	file, ok := output.(*os.File)
	if !ok {
		return false
	}
	fds := []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLOUT}}
	_, err := unix.Poll(fds, 0)
	return err == nil && fds[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
