package spool

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
)

// logMemory is the most that a Log keeps in memory.
const logMemory = 1 << 20

// A Log is a sequence of records. Once appending is over, it can be read any
// number of times, also by several goroutines.
type Log struct {
	dir     string
	file    *os.File
	flushed int64
	pending []byte // what follows the file's contents
}

// NewLog returns an empty log that spills into dir, or the system's temporary directory if dir is empty.
func NewLog(dir string) *Log { return &Log{dir: dir} }

// Append adds one record, the parts joined.
func (l *Log) Append(parts ...[]byte) error {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	l.pending = binary.AppendUvarint(l.pending, uint64(size))
	for _, part := range parts {
		if err := l.write(part); err != nil {
			return err
		}
	}
	return nil
}

func (l *Log) write(data []byte) error {
	if len(l.pending)+len(data) > logMemory {
		if err := l.spill(l.pending); err != nil {
			return err
		}
		l.pending = l.pending[:0]
		if len(data) > logMemory {
			return l.spill(data)
		}
	}
	l.pending = append(l.pending, data...)
	return nil
}

func (l *Log) spill(data []byte) (err error) {
	if l.file == nil {
		if l.file, err = os.CreateTemp(l.dir, TempPrefix); err == nil {
			err = os.Remove(l.file.Name())
		}
	}
	if err == nil || errors.Is(err, os.ErrNotExist) && l.file != nil {
		_, err = l.file.Write(data)
	}
	if err != nil {
		return fmt.Errorf("spooling to disk: %w", err)
	}
	l.flushed += int64(len(data))
	return nil
}

// TempPrefix starts the name that a spool file has for an instant. The owner
// of the directory may remove such files at any time.
const TempPrefix = "spool-"

func (l *Log) size() int64 { return l.flushed + int64(len(l.pending)) }

// section returns a reader of the bytes from start to end.
func (l *Log) section(start, end int64, bufferSize int) *bufio.Reader {
	split := min(max(l.flushed, start), end)
	inMemory := l.pending[max(split-l.flushed, 0):max(end-l.flushed, 0)]
	return bufio.NewReaderSize(io.MultiReader(io.NewSectionReader(l.file, start, split-start), bytes.NewReader(inMemory)), bufferSize)
}

// All yields the records in order. Each is valid until the next.
func (l *Log) All() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		if l.file == nil {
			for record, rest, ok := Cut(l.pending); ok && yield(record, nil); {
				record, rest, ok = Cut(rest)
			}
			return
		}
		reader := l.section(0, l.size(), 16<<10)
		var record []byte
		for {
			var err error
			if record, err = readRecord(reader, record); errors.Is(err, errEnd) || !yield(record, err) || err != nil {
				return
			}
		}
	}
}

var errEnd = errors.New("no more records")

// readRecord reads the next record into buffer's memory.
func readRecord(reader *bufio.Reader, buffer []byte) ([]byte, error) {
	size, err := binary.ReadUvarint(reader)
	if errors.Is(err, io.EOF) {
		return nil, errEnd
	}
	if err == nil {
		buffer = slices.Grow(buffer[:0], int(size))[:size]
		_, err = io.ReadFull(reader, buffer)
	}
	if err != nil {
		return nil, fmt.Errorf("reading a spool file: %w", err)
	}
	return buffer, nil
}

// Close frees the log's memory and file.
func (l *Log) Close() {
	if l.file != nil {
		_ = l.file.Close() // nothing in it is needed any more
	}
	*l = Log{dir: l.dir}
}
