package e2e

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"lvl/internal/testenv"
)

// startBusyWriter returns a process that has begun to commit without end, and so holds the gate much of the time.
func startBusyWriter(u *user) *process {
	cmd := u.command("lvl", "batch", "--chunk", "1")
	cmd.Stdin = endless(`{"key":"busy","value":1}` + "\n")
	writer := u.launch(cmd, false)
	u.lvl("watch", "busy", "--initial", "--count", "1")
	return writer
}

type endless string

func (e endless) Read(into []byte) (int, error) { return copy(into, e), nil }

// suspend returns once every thread of the process has stopped.
func suspend(u *user, p *process, signal syscall.Signal) {
	u.check(p.signal(signal))
	eventually(u, "the process stops", func() bool {
		return strings.Trim(u.must("", "ps", "-L", "-o", "s=", "-p", fmt.Sprint(p.cmd.Process.Pid)), "T\n") == ""
	})
}

func isLocked(u *user, name string) bool {
	lock := flock.New(filepath.Join(u.db, name))
	free, err := lock.TryLock()
	u.check(err)
	u.check(lock.Close())
	return !free
}

func TestCtrlZStopsNobodyWhoHoldsALock(t *testing.T) {
	t.Parallel()
	u := newUser(t, directory)
	writer := startBusyWriter(u)
	for round := range testenv.Scale(30, 1000) {
		suspend(u, writer, syscall.SIGTSTP)
		for _, name := range []string{"lvl.turnstile", "lvl.gate", "lvl.upkeep"} {
			if isLocked(u, name) {
				t.Fatalf("suspension %d left %s locked", round, name)
			}
		}
		u.check(writer.signal(syscall.SIGCONT))
		u.lvl("watch", "busy", "--count", "1")
	}
}

func TestAStoppedHolderIsNamedAndGivenUpOn(t *testing.T) {
	t.Parallel()
	u := newUser(t, directory)
	writer := startBusyWriter(u)
	eventually(u, "a stop lands under the gate", func() bool {
		u.check(writer.signal(syscall.SIGCONT))
		u.lvl("watch", "busy", "--count", "1")
		suspend(u, writer, syscall.SIGSTOP)
		return isLocked(u, "lvl.gate")
	})
	holder := fmt.Sprintf("waiting for process %d,", writer.cmd.Process.Pid)
	wantStoreFailure(u, "put", u.try("", "lvl", "put", "hasty", "1", "--lock-timeout", "100ms"), "gave up after 100ms "+holder)
	patient := u.start("put", "patient", "1")
	u.check(patient.stderr.await("warning: " + holder))
	writer.kill()
	if status := patient.wait(); status != 0 || u.lvl("list", "--keys") != "busy\npatient\n" {
		t.Errorf("after the holder's death: status %d\n%s", status, patient.stderr)
	}
}

// startUnread returns a command's output once it has begun. The command blocks when the pipe is full.
func startUnread(u *user, args ...string) io.Reader {
	output, input, err := os.Pipe()
	u.check(err)
	defer input.Close()
	u.t.Cleanup(func() { output.Close() })
	cmd := u.command("lvl", args...)
	cmd.Stdout = input
	u.launch(cmd, false)
	buffered := bufio.NewReader(output)
	_, err = buffered.Peek(1)
	u.check(err)
	return buffered
}

func TestNobodyWaitsForASlowPeer(t *testing.T) {
	u, random := newUser(t, directory), rand.New(rand.NewPCG(7, 8))
	const keys = 8 * bulkBatch // several tables, of which the reader has yet to open some
	u.must(taggedBatch(random, "old", keys), "lvl", "batch")
	u.shell(`lvl list -r | lvl log add -q pipe; lvl log add one`)
	snapshot := u.lvl("list", "-r")
	tables, err := filepath.Glob(filepath.Join(u.db, "lvl.tables", "*.sst"))
	u.check(err)

	// Each of these is stuck: on its stdout, on a child, or on its stdin.
	listing := startUnread(u, "list", "-r")
	startUnread(u, "watch", "-r", "--prefix", "", "--initial")
	startUnread(u, "log", "drain", "-q", "pipe")
	for _, args := range [][]string{{"log", "drain"}, {"process", "--checkpoint", "stuck.json"}} {
		u.check(u.start(append(args, "--", "sh", "-c", "echo begun; exec sleep 1000")...).stdout.await("begun"))
	}
	for _, args := range [][]string{{"batch"}, {"batch", "--chunk", "100"}, {"log", "add"}} {
		_, err := io.WriteString(u.start(args...).stdin, taggedBatch(random, "stuck", 2*bulkBatch))
		u.check(err)
	}

	for _, size := range []int{1, foldedBatch, keys} {
		u.must(taggedBatch(random, "new", size), "lvl", "batch", "--lock-timeout", "1m")
	}
	u.shell(`lvl log add two; lvl del -r --prefix ''; lvl log clear -q pipe; lvl compact --lock-timeout 1m; lvl check`)
	removed := 0
	for _, table := range tables {
		if _, err := os.Stat(table); err != nil {
			removed++
		}
	}
	if printed, err := io.ReadAll(listing); err != nil || string(printed) != snapshot || removed == 0 {
		t.Errorf("with %d of its tables removed, the listing had %d bytes of %d: %v", removed, len(printed), len(snapshot), err)
	}
}

func TestNothingOutlivesTheLastCommand(t *testing.T) {
	u := newUser(t, directory)
	u.must(taggedBatch(rand.New(rand.NewPCG(9, 10)), "bulk", bulkBatch), "lvl", "batch")
	// Every descendant inherits this pipe, so it ends when the last of them does.
	alive, inherited, err := os.Pipe()
	u.check(err)
	defer alive.Close()
	cmd := u.command("bash", "-euc", `lvl put k v; lvl log add one; lvl compact; lvl watch k --initial --once </dev/null
		lvl log drain -- ls -l /dev/fd/
		lvl process --checkpoint c.json --chunk 0 -- ls -l /dev/fd/`)
	cmd.ExtraFiles = []*os.File{inherited}
	session := u.launch(cmd, false)
	u.check(inherited.Close())
	if status, printed := session.wait(), session.stdout.String(); status != 0 || strings.Count(printed, " 3 -> ") != 2 || strings.Contains(printed, "/lvl.") {
		t.Fatalf("status %d, and the children have these files open:\n%s%s", status, printed, session.stderr)
	}
	reader := u.command("cat")
	reader.Stdin = alive
	if u.launch(reader, false).wait() != 0 {
		t.Fatal("a process is still running")
	}
	u.shell(`lvl list -r >before; cp -R "$LVL_DB" copy; rm -r "$LVL_DB"; lvl --db copy list -r | cmp - before`)
}
