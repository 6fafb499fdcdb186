package cmd

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/fatih/color"

	"lvl/pkg/kv"
	"lvl/pkg/record"
)

// errOutputClosed means that the reader of stdout has gone, which ends a command quietly.
var errOutputClosed = errors.New("stdout is closed")

// An output is buffered stdout, for one goroutine at a time. Write sends bytes as
// they are; data and record make them safe for a terminal. The first error sticks.
type output struct {
	*bufio.Writer
	terminal, colored bool
	scratch           []byte
}

func newOutput() *output {
	terminal := isTerminal(os.Stdout)
	return &output{Writer: bufio.NewWriterSize(stdout{terminal}, 64<<10), terminal: terminal}
}

type stdout struct{ terminal bool }

func (s stdout) Write(p []byte) (n int, err error) {
	if s.terminal {
		n, err = stderr.writeTo(os.Stdout, p)
	} else {
		n, err = os.Stdout.Write(p)
	}
	if errors.Is(err, syscall.EPIPE) {
		err = errOutputClosed
	}
	return n, err
}

// endWhenOutputCloses ends c.ctx when the reader of stdout goes, for a command that may have nothing more to write.
func (c *call) endWhenOutputCloses() {
	go func() {
		if awaitHangup(os.Stdout) {
			c.cancel(errOutputClosed)
		}
	}()
}

func (o *output) printf(format string, args ...any) error {
	_, err := fmt.Fprintf(o, format, args...)
	return err
}

// data writes stored bytes: exactly, unless a terminal would obey them. Line breaks and tabs stay.
func (o *output) data(data []byte) error {
	if o.terminal {
		data = appendEscaped(nil, data, "\n\t")
	}
	_, err := o.Write(data)
	return err
}

// name writes a key or another name, in colour if that is on, and on one line of a terminal.
func (o *output) name(name []byte) error {
	if o.terminal {
		name = appendEscaped(nil, name, "")
	}
	if o.colored {
		name = []byte(paint(true, color.FgCyan, string(name)))
	}
	_, err := o.Write(name)
	return err
}

// record writes a change record.
func (o *output) record(change kv.Change, extras record.Extras) error {
	o.scratch = record.Append(o.scratch[:0], change, extras)
	if !o.colored {
		return o.data(o.scratch)
	}
	const opening, between = `{"type":`, `,"key":`
	kind, tint := `"put"`, color.FgGreen
	if change.Deleted {
		kind, tint = `"del"`, color.FgRed
	}
	key, _ := record.AppendValue(nil, kv.Text(change.Key))
	_, _ = o.WriteString(opening + paint(true, tint, kind) + between)
	_ = o.name(key)
	return o.data(o.scratch[len(opening+kind+between)+len(key):])
}
