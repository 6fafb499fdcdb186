//go:build unix

package leveldb

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// lockShared keeps LevelDB from opening the directory until unlock, and fails
// if it has. A read lock needs only read access. A directory without LOCK is in nobody's use.
func lockShared(dir string) (unlock func(), err error) {
	file, err := os.Open(filepath.Join(dir, "LOCK"))
	if errors.Is(err, fs.ErrNotExist) {
		return func() {}, nil
	} else if err != nil {
		return nil, err
	}
	// LevelDB locks with fcntl and its Go port with flock.
	for _, err := range []error{
		unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_RDLCK}),
		unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB),
	} {
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
			_ = file.Close()
			return nil, errors.New("another program has it open; stop that program first")
		}
	}
	return func() { _ = file.Close() }, nil
}
