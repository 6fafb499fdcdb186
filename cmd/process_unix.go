//go:build unix

package cmd

import "golang.org/x/sys/unix"

// outputClosed reports whether the reader of stdout has gone, which explains a command that failed writing to it.
func outputClosed() bool {
	fds := []unix.PollFd{{Fd: int32(unix.Stdout)}}
	_, err := unix.Poll(fds, 0)
	return err == nil && fds[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
