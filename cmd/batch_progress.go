package cmd

import (
	"io"
	"os"
	"sync/atomic"
)

// A batchMeter passes input on, and shows progress: in bytes if the size is known, else in records.
type batchMeter struct {
	source     io.Reader
	progress   *progress
	unshown    int64 // records since the last read
	committing atomic.Bool
}

func (c *call) startBatchMeter(source io.Reader, file *os.File, info os.FileInfo) *batchMeter {
	m := &batchMeter{source: source}
	stage := func() string {
		if m.committing.Load() {
			return "committing"
		}
		return "reading"
	}
	switch {
	case isTerminal(file):
		m.progress = &progress{} // never shown: it would erase what is being typed
	case info.Mode().IsRegular():
		m.progress = c.startProgress(inBytes, info.Size(), stage)
	default:
		m.progress = c.startProgress("records", 0, stage)
	}
	return m
}

func (m *batchMeter) Read(p []byte) (int, error) {
	if m.progress.unit != inBytes {
		m.progress.done.Add(m.unshown)
		m.unshown = 0
		return m.source.Read(p)
	}
	n, err := m.source.Read(p)
	m.progress.done.Add(int64(n))
	return n, err
}
