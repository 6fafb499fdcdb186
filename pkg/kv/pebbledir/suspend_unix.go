//go:build unix

package pebbledir

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// suspension keeps Ctrl-Z from stopping the process while others wait for it.
var suspension struct {
	sync.Mutex
	listen  sync.Once
	locks   int
	pending bool
}

// awake puts off any suspension from before a lock is taken until it is released.
func (d directory) awake(take func() (release func(), err error)) (func(), error) {
	if !d.deferSuspend {
		return take()
	}
	suspension.listen.Do(func() {
		requests := make(chan os.Signal, 1)
		signal.Notify(requests, syscall.SIGTSTP)
		go func() {
			for range requests {
				countLocks(0, true)
			}
		}()
	})
	countLocks(+1, false)
	release, err := take()
	if err != nil {
		countLocks(-1, false)
		return nil, err
	}
	return func() {
		release()
		countLocks(-1, false)
	}, nil
}

func countLocks(change int, suspend bool) {
	suspension.Lock()
	defer suspension.Unlock()
	suspension.locks += change
	suspension.pending = suspension.pending || suspend
	if suspension.pending && suspension.locks == 0 {
		suspension.pending = false
		// The signal may go to another thread, so this one could run on and take a lock before it stops.
		resumed := make(chan os.Signal, 1)
		signal.Notify(resumed, syscall.SIGCONT)
		defer signal.Stop(resumed)
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) // a process may always signal itself
		<-resumed
	}
}
