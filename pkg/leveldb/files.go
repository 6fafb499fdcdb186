package leveldb

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/syndtr/goleveldb/leveldb/storage"
)

// files is the directory as the LevelDB library sees it. The library's own
// storage creates a LOCK file even when read-only.
//
// Logs read as empty here, and are only noted. The library would hold them in
// memory, and takes a batch numbered below the manifest's last sequence for
// damage, though LevelDB writes such logs whenever it flushes under load.
type files struct {
	dir      string
	names    map[storage.FileDesc]string
	size     int64        // of the tables and logs
	read     atomic.Int64 // how much of that has been read
	liveLogs []storage.FileDesc
}

func listFiles(dir string) (*files, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	f := &files{dir: dir, names: map[storage.FileDesc]string{}}
	for _, entry := range entries {
		file, ok := parseName(entry.Name())
		if !ok {
			continue
		}
		f.names[file] = entry.Name()
		if info, err := entry.Info(); err == nil && file.Type != storage.TypeManifest {
			f.size += info.Size()
		}
	}
	return f, nil
}

func parseName(name string) (file storage.FileDesc, ok bool) {
	number, extension, _ := strings.Cut(name, ".")
	switch extension {
	case "log":
		file.Type = storage.TypeJournal
	case "ldb", "sst":
		file.Type = storage.TypeTable
	default:
		if number, ok = strings.CutPrefix(name, "MANIFEST-"); !ok {
			return file, false
		}
		file.Type = storage.TypeManifest
	}
	var err error
	file.Num, err = strconv.ParseInt(number, 10, 64)
	return file, err == nil && file.Num >= 0
}

var errNotLevelDB = errors.New("it has no CURRENT file, so it is not a LevelDB directory")

func (f *files) GetMeta() (storage.FileDesc, error) {
	current, err := os.ReadFile(filepath.Join(f.dir, "CURRENT"))
	if errors.Is(err, fs.ErrNotExist) {
		err = errNotLevelDB
	}
	manifest, ok := parseName(string(bytes.TrimSpace(current)))
	if err == nil && (!ok || manifest.Type != storage.TypeManifest) {
		err = errors.New("CURRENT names no LevelDB manifest")
	}
	return manifest, err
}

// List adds the number below each log. The library opens the logs from the
// one that the manifest names, so it asks for such a number first only if that one is missing.
func (f *files) List(types storage.FileType) (list []storage.FileDesc, _ error) {
	for file := range f.names {
		if file.Type&types == 0 {
			continue
		}
		list = append(list, file)
		below := storage.FileDesc{Type: file.Type, Num: file.Num - 1}
		if file.Type == storage.TypeJournal && below.Num > 0 && f.names[below] == "" {
			list = append(list, below)
		}
	}
	return list, nil
}

func (f *files) Open(file storage.FileDesc) (storage.Reader, error) {
	if file.Type != storage.TypeJournal {
		return f.open(file)
	}
	if f.names[file] != "" {
		f.liveLogs = append(f.liveLogs, file)
	} else if len(f.liveLogs) == 0 {
		return nil, errLogMissing
	}
	return emptyLog{bytes.NewReader(nil)}, nil
}

var errLogMissing = errors.New("the .log file that the manifest names is missing")

func (f *files) open(file storage.FileDesc) (storage.Reader, error) {
	if f.names[file] == "" {
		return nil, fmt.Errorf("%s is missing", file)
	}
	opened, err := os.Open(filepath.Join(f.dir, f.names[file]))
	if err != nil {
		return nil, err
	}
	return countedFile{opened, &f.read}, nil
}

type emptyLog struct{ *bytes.Reader }

func (emptyLog) Close() error { return nil }

type countedFile struct {
	*os.File
	read *atomic.Int64
}

func (c countedFile) Read(into []byte) (int, error) {
	n, err := c.File.Read(into)
	c.read.Add(int64(n))
	return n, err
}

func (c countedFile) ReadAt(into []byte, offset int64) (int, error) {
	n, err := c.File.ReadAt(into, offset)
	c.read.Add(int64(n))
	if errors.Is(err, io.EOF) { // the library would go on with a buffer that is partly stale
		err = fmt.Errorf("%s is cut short", filepath.Base(c.Name()))
	}
	return n, err
}

// The rest of storage.Storage, which a reader has no use for.

func (f *files) Lock() (storage.Locker, error)                   { return f, nil }
func (f *files) Unlock()                                         {}
func (f *files) Log(string)                                      {}
func (f *files) Close() error                                    { return nil }
func (f *files) SetMeta(storage.FileDesc) error                  { return errors.ErrUnsupported }
func (f *files) Create(storage.FileDesc) (storage.Writer, error) { return nil, errors.ErrUnsupported }
func (f *files) Remove(storage.FileDesc) error                   { return errors.ErrUnsupported }
func (f *files) Rename(_, _ storage.FileDesc) error              { return errors.ErrUnsupported }
