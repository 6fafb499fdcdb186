//go:build unix

package input

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// readable waits up to patience for the file to have data or to end.
func readable(file *os.File, patience time.Duration) (ready bool) {
	conn, err := file.SyscallConn()
	if err != nil {
		return false
	}
	_ = conn.Control(func(fd uintptr) { // on a closed file the read reports the error
		fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		for {
			if _, err := unix.Poll(fds, int(patience.Milliseconds())); !errors.Is(err, unix.EINTR) {
				break
			}
		}
		ready = fds[0].Revents&(unix.POLLIN|unix.POLLHUP) != 0
	})
	return ready
}
