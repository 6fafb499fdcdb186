package tail

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"lvl/pkg/kv"
)

const (
	// pollEvery covers file systems without notifications, and files that were renamed out of sight.
	pollEvery = time.Second
	// settleTime lets a burst of writes, or the steps of a rotation, be seen as one.
	settleTime = 10 * time.Millisecond
	// mostScans is far more scans in a row than rotations could overlap.
	mostScans = 300
)

// Options say where a log's rotations are, and which to take.
type Options struct {
	// RotatedDir is a directory that rotations are moved to, besides the log's own.
	RotatedDir string
	// Backlog has the first scan take the rotations that exist, not only the log.
	Backlog bool
}

// A Log is a path that lines are appended to. It belongs to one goroutine.
type Log struct {
	path    string
	options Options
	held    *os.File // the log as last scanned
	watcher *fsnotify.Watcher
	waited  bool
	// gapTime is how long a number may be missing because the rotations are being renumbered.
	gapTime time.Duration
}

// New returns the log at a path, which need not exist yet.
func New(path string, options Options) (*Log, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if options.RotatedDir != "" {
		if _, err := os.ReadDir(options.RotatedDir); err != nil {
			return nil, kv.Invalidf("the directory of rotated files: %w", err)
		}
	}
	return &Log{path: filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path)), options: options, gapTime: 2 * time.Second}, nil
}

// resolve follows the links in as much of a directory's path as exists.
func resolve(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	if parent := filepath.Dir(dir); parent != dir {
		return filepath.Join(resolve(parent), filepath.Base(dir))
	}
	return dir
}

// Path returns the log's absolute path, the same however its directory was spelled.
func (l *Log) Path() string { return l.path }

// Close releases the log. Close its scan first.
func (l *Log) Close() {
	l.hold(nil)
	if l.watcher != nil {
		_ = l.watcher.Close() // it only listened
	}
}

func (l *Log) hold(handle *os.File) {
	if l.held != nil {
		_ = l.held.Close() // it was only read
	}
	l.held = handle
}

func (l *Log) heldFile() (*file, error) {
	if l.held == nil {
		return nil, nil
	}
	return describe(l.path, l.held)
}

// openLive returns the file at the log's path, or nil if there is none.
func (l *Log) openLive() (*file, error) {
	handle, err := openNow(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	live, err := describe(l.path, handle)
	if err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	live.Live = true
	live.open()
	return live, nil
}

func describe(path string, handle *os.File) (*file, error) {
	info, err := handle.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, kv.Invalidf("%s is not a regular file, so it has no offset to remember", path)
	}
	if packing(path) != "" {
		return nil, kv.Invalidf("%s is compressed; name the log that is being written", path)
	}
	f := newFile(path, info)
	f.handle = handle
	return f, nil
}

// Wait returns when the log may have changed since the last scan began.
func (l *Log) Wait(ctx context.Context) error {
	places := l.places()
	if !l.waited {
		// Where watching fails, polling still works. What came before the watch needs one more scan.
		l.watcher, _ = fsnotify.NewWatcher()
		l.waited = true
		l.watch(places)
		return nil
	}
	var events <-chan fsnotify.Event
	var overflows <-chan error
	if l.watcher != nil {
		events, overflows = l.watcher.Events, l.watcher.Errors
		l.watch(places)
	}
	for done, woken := time.NewTimer(pollEvery), false; ; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-done.C:
			return nil
		case <-overflows:
		case event := <-events:
			if !woken && slices.ContainsFunc(places, func(place string) bool { return strings.HasPrefix(event.Name, place) }) {
				woken = true
				done.Reset(settleTime)
			}
		}
	}
}

// watch is repeated because a directory may appear, or be replaced, at any time.
func (l *Log) watch(places []string) {
	for _, place := range places {
		if l.watcher != nil {
			_ = l.watcher.Add(filepath.Dir(place))
		}
	}
}
