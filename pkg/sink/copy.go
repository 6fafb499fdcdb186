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

// A watchedReader tells its reader's own failure apart from a failure to pass the data on.
type watchedReader struct {
	reader io.Reader
	err    error
}

func (w *watchedReader) Read(buffer []byte) (int, error) {
	n, err := w.reader.Read(buffer)
	if err != nil && err != io.EOF {
		w.err = err
	}
	return n, err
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
