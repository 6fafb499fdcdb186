package sink

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"
)

func newCommand(t testing.TB, argv ...string) *Command {
	command, err := NewCommand(argv)
	check(t, err)
	t.Cleanup(command.Close)
	return command
}

func TestRun(t *testing.T) {
	t.Setenv("KEPT", "kept")
	t.Setenv("SET", "old")
	t.Setenv("UNSET", "old")
	script := filepath.Join(t.TempDir(), "no shebang")
	check(t, os.WriteFile(script, []byte(`echo "script $1"`), 0o700))
	large := strings.Repeat("x", 1<<20)
	for _, c := range []struct {
		argv                []string
		stdin, stdout, fail string
	}{
		{argv: []string{"cat"}, stdin: "short", stdout: "short"},
		{argv: []string{"cat"}, stdin: large, stdout: large},
		{argv: []string{"true"}, stdin: large},
		{argv: []string{"printf", "%s", "$HOME; *"}, stdout: "$HOME; *"},
		{argv: []string{`echo $KEPT $SET ${UNSET-gone}`}, stdout: "kept new gone\n"},
		{argv: []string{script, "ran"}, stdout: "script ran\n"},
		{argv: []string{`kill -s 0 -- -$$ && echo leader`}, stdout: "leader\n"},
		{argv: []string{"sh", "-c", "exit 7"}, fail: "sh exited 7"},
		{argv: []string{"TOKEN=secret false"}, fail: `sh -c "TOKEN ..." exited 1`},
		{argv: []string{"sh", "-c", "kill -KILL $$"}, fail: "sh was ended by signal: killed"},
	} {
		var stdout strings.Builder
		run := Run{Stdin: bytes.NewReader([]byte(c.stdin)), Stdout: &stdout, Env: []string{"SET=new", "UNSET"}}
		err := newCommand(t, c.argv...).Run(t.Context(), run)
		if stdout.String() != c.stdout || (err == nil) != (c.fail == "") || err != nil && err.Error() != c.fail {
			t.Errorf("%q printed %.80q, %v", c.argv, &stdout, err)
		}
	}
	if _, err := NewCommand([]string{"no-such-program", "x"}); err == nil || !strings.Contains(err.Error(), "no-such-program") {
		t.Errorf("a missing program: %v", err)
	}
}

func TestHalfAnInputNeverLooksWhole(t *testing.T) {
	var stdout strings.Builder
	stdin := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errDown))
	err := newCommand(t, "read -r line; echo reached the end").Run(t.Context(), Run{Stdin: stdin, Stdout: &stdout})
	if _, aborted := errors.AsType[abortError](err); !aborted || !errors.Is(err, errDown) || stdout.Len() > 0 {
		t.Errorf("printed %q, %v", &stdout, err)
	}
}

func TestADaemonHoldingThePipesIsNotAwaited(t *testing.T) {
	var stdout strings.Builder
	run := Run{Stdin: strings.NewReader(strings.Repeat("x", 1<<20)), Stdout: &stdout}
	check(t, newCommand(t, "exec 3<&0; sleep 3600 <&3 & echo $!").Run(t.Context(), run))
	daemon, err := strconv.Atoi(strings.TrimSpace(stdout.String()))
	check(t, err)
	check(t, syscall.Kill(daemon, syscall.SIGKILL))
}

func TestOutputIsWholePastTheDeadline(t *testing.T) {
	ours, theirs, err := os.Pipe()
	check(t, err)
	defer ours.Close()
	defer theirs.Close()
	_, err = theirs.WriteString("written before the exit")
	check(t, errors.Join(err, ours.SetReadDeadline(time.Unix(1, 0))))
	var got strings.Builder
	if err := collect(&got, ours); err != nil || got.String() != "written before the exit" {
		t.Errorf("got %q, %v", &got, err)
	}
}

// family has a grandchild. Its stdout closes only when both have died.
const family = "(echo started; exec sleep 3600) & wait"

func TestCancellingKillsGrandchildren(t *testing.T) {
	ours, theirs, err := os.Pipe()
	check(t, err)
	defer ours.Close()
	ctx, cancel := context.WithCancelCause(t.Context())
	output := bufio.NewReader(ours)
	go func() {
		_, _ = output.ReadString('\n')
		cancel(errDown)
	}()
	if err := newCommand(t, family).Run(ctx, Run{Stdout: theirs}); !errors.Is(err, errDown) {
		t.Errorf("got %v", err)
	}
	check(t, errors.Join(theirs.Close(), ours.SetReadDeadline(time.Now().Add(time.Minute))))
	_, err = io.ReadAll(output)
	check(t, err)
}

func TestGrandchildrenDieWithAKilledParent(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		// Stdin ends only after the guard has heard of the child.
		command := newCommand(t, "cat; "+family)
		go func() { _ = command.Run(t.Context(), Run{Stdout: os.Stdout}) }()
		t.Fatal(command.Run(t.Context(), Run{Stdout: os.Stdout}))
	}
	ours, theirs, err := os.Pipe()
	check(t, err)
	defer ours.Close()
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env, parent.Stdout = append(os.Environ(), "BE_THE_PARENT=1"), theirs
	parent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(t, errors.Join(parent.Start(), theirs.Close(), ours.SetReadDeadline(time.Now().Add(time.Minute))))
	_, err = io.ReadFull(ours, make([]byte, 2*len("started\n")))
	check(t, errors.Join(err, syscall.Kill(-parent.Process.Pid, syscall.SIGKILL)))
	_ = parent.Wait()
	_, err = io.ReadAll(ours)
	check(t, err)
}

func BenchmarkRun(b *testing.B) {
	command := newCommand(b, "true")
	for b.Loop() {
		check(b, command.Run(b.Context(), Run{Stdin: bytes.NewReader([]byte("{}\n")), Stdout: os.Stdout, Stderr: os.Stderr}))
	}
}
