package sink

import "syscall"

// The death signal covers the moment between a child's start and the guard's hearing of it.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
