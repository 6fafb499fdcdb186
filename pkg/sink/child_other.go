//go:build !linux

package sink

import (
	"os"
	"syscall"
)

func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func plainPipe() (r, w *os.File, err error) { return os.Pipe() }
