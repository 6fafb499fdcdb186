package sink

import (
	"io"
	"sync"
)

type copyBuffer [64 << 10]byte

var copyBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

// copyPooled is io.Copy without a new buffer for each run. The wrappers hide a
// file's ReadFrom and WriteTo, which would allocate one.
func copyPooled(to io.Writer, from io.Reader) error {
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	_, err := io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, buffer[:])
	return err
}

// A loan lends the caller's reader to another goroutine, and tells the
// reader's own failure apart from a failure to pass the data on.
type loan struct {
	mutex  sync.Mutex
	reader io.Reader
	err    error
}

func (l *loan) Read(buffer []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.reader == nil {
		return 0, io.ErrClosedPipe
	}
	n, err := l.reader.Read(buffer)
	if err != nil && err != io.EOF {
		l.err = err
	}
	return n, err
}

// end takes the reader back and returns its failure, if it had one.
func (l *loan) end() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.reader = nil
	return l.err
}

type lockedWriter struct {
	mutex  *sync.Mutex
	writer io.Writer
}

func (w lockedWriter) Write(data []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.writer.Write(data)
}
