//go:build unix

package cmd

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// dieOf ends the process by a signal, so that a shell's loop around it stops too.
func dieOf(fatal syscall.Signal) {
	signal.Reset(fatal)
	if !signal.Ignored(fatal) && syscall.Kill(os.Getpid(), fatal) == nil {
		time.Sleep(200 * time.Millisecond) // delivery may be to another thread
	}
	os.Exit(128 + int(fatal))
}

// awaitHangup blocks until the reader of a pipe has gone. It returns false if it cannot tell.
func awaitHangup(file *os.File) bool {
	fds := []unix.PollFd{{Fd: int32(file.Fd())}}
	for {
		if _, err := unix.Poll(fds, -1); !errors.Is(err, unix.EINTR) {
			return fds[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
		}
	}
}

// inBackground reports whether another job has the terminal.
func inBackground(terminal *os.File) bool {
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground != syscall.Getpgrp()
}
