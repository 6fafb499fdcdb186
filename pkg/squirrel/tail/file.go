package tail

import (
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/zstd"
)

// ErrMoved means that the log was rotated while it was being read. What was
// read is right; scan again from the position after it.
var ErrMoved = errors.New("the log was rotated while it was being read")

// A file is the log or one of its rotations, up to the size that it had when it was found.
type file struct {
	mark
	path    string
	stamp   string
	packing string

	known bool // it fits a mark of the previous position
	rank  int  // that mark's index
	final bool // nothing will finish its last line

	handle *os.File
	head   []byte // the first window of its content
	end    []byte // the last window of a plain file, to notice a truncation by
	err    error  // the first failure to read it, which must not pass for a mismatch
}

func newFile(path string, info fs.FileInfo) *file {
	return &file{path: path, mark: mark{Inode: inode(info), Size: info.Size(), Modified: info.ModTime().UnixNano()}}
}

// open reads the file's first and last bytes, once, and reports whether that worked.
func (f *file) open() bool {
	if f.head != nil || f.err != nil {
		return f.err == nil
	}
	if f.handle == nil {
		if f.handle, f.err = reopen(f.path, f.Inode); f.err != nil {
			return false
		}
	}
	if f.packing == "" {
		f.end = make([]byte, min(f.Size, window))
		if _, err := f.handle.ReadAt(f.end, f.Size-int64(len(f.end))); err != nil {
			f.err = movedIf(err, io.EOF)
			return false
		}
	}
	f.head = f.slice(0, window)
	f.First = firstLineHash(f.head)
	return f.err == nil
}

func reopen(path string, want uint64) (*os.File, error) {
	handle, err := openNow(path)
	if err != nil {
		return nil, movedIf(err, fs.ErrNotExist)
	}
	info, err := handle.Stat()
	if err == nil && inode(info) != want {
		err = ErrMoved
	}
	return handle, err
}

func movedIf(err, sign error) error {
	if errors.Is(err, sign) {
		return ErrMoved
	}
	return err
}

func (f *file) close() {
	if f.handle != nil {
		_ = f.handle.Close() // it was only read
	}
}

// unchanged fails with ErrMoved if a plain file no longer ends as it did.
func (f *file) unchanged() error {
	now := make([]byte, len(f.end))
	_, err := f.handle.ReadAt(now, f.Size-int64(len(now)))
	if err == nil && !bytes.Equal(now, f.end) {
		return ErrMoved
	}
	return movedIf(err, io.EOF)
}

// ReadAt reads the bytes on disk, but never those that replaced the ones that were found.
func (f *file) ReadAt(into []byte, offset int64) (int, error) {
	n, err := f.handle.ReadAt(into, offset)
	if err := f.unchanged(); err != nil {
		return 0, err
	}
	return n, err
}

// content returns the file's content from an offset on, decompressed.
func (f *file) content(from int64) (content io.Reader, err error) {
	if f.packing == "" {
		return io.NewSectionReader(f, from, max(f.Size-from, 0)), nil
	}
	switch packed := io.NewSectionReader(f.handle, 0, f.Size); f.packing {
	case ".gz":
		content, err = gzip.NewReader(packed)
	case ".bz2":
		content = bzip2.NewReader(packed)
	case ".zst":
		content, err = zstd.NewReader(packed, zstd.WithDecoderConcurrency(1)) // so it has no goroutine to close
	default:
		err = fmt.Errorf("%s files cannot be read (gzip, bzip2 and zstd can)", f.packing)
	}
	if err == nil {
		_, err = io.CopyN(io.Discard, content, from)
	}
	return content, err
}

// isFault tells a failure to read the disk, which may pass, from bad compressed data, which will not.
func isFault(err error) bool {
	_, onDisk := errors.AsType[*fs.PathError](err)
	return onDisk || errors.Is(err, ErrMoved)
}

// slice returns as much of the content from one offset to another as there is, and never nil.
func (f *file) slice(from, to int64) []byte {
	data, n := make([]byte, to-from), 0
	content, err := f.content(from)
	if err == nil {
		n, err = io.ReadFull(content, data)
	}
	if isFault(err) && f.err == nil {
		f.err = err
	}
	return data[:n]
}

// before returns the window that ends at offset, and whether the content reaches that far.
func (f *file) before(offset int64) ([]byte, bool) {
	size := min(max(offset, 0), window)
	data := f.slice(offset-size, offset)
	return data, int64(len(data)) == size
}

// holds reports whether the file has the content that a mark describes.
func (f *file) holds(m *mark) bool {
	if !m.identifies() || !f.open() || m.First != 0 && m.First != f.First {
		return false
	}
	last, reached := f.before(m.Offset)
	return m.Offset == 0 || reached && hash(last) == m.Last
}

// copies reports whether the file is the start of what live holds now, as it
// is between the two steps of a copytruncate.
func (f *file) copies(live *file) bool {
	if !f.open() || len(f.head) == 0 {
		return false
	}
	has := func(data []byte, offset int64) bool {
		now := make([]byte, len(data))
		_, err := live.handle.ReadAt(now, offset)
		return err == nil && bytes.Equal(now, data)
	}
	return has(f.head, 0) && has(f.end, f.Size-int64(len(f.end)))
}

// skip counts all that the file holds as taken, without reading it.
func (f *file) skip() {
	f.Offset, f.Last, f.Closed = int64(len(f.head)), hash(f.head), true
	if bytes.HasSuffix(f.end, []byte("\n")) {
		f.Offset, f.Last, f.Closed = f.Size, hash(f.end), false
	}
}
