package cmd

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fatih/color"
	"golang.org/x/term"
)

// stderr is where messages and progress go.
var stderr = newConsole()

// A console is stderr, with a status line that gives way to any other output.
type console struct {
	terminal bool
	colored  atomic.Bool

	mu        sync.Mutex
	hasStatus bool
	midLine   bool // the last output left a line open, which a status would erase
}

const eraseLine = "\r\x1b[K"

func newConsole() *console {
	s := &console{terminal: isTerminal(os.Stderr)}
	s.setColor("auto")
	return s
}

func (s *console) setColor(when string) { s.colored.Store(wantsColor(when, s.terminal)) }

func (s *console) printLine(tint color.Attribute, label, text string) {
	_, _ = s.Write([]byte(paint(s.colored.Load(), tint, label) + " " + text + "\n"))
}

// Write passes on output, such as a child's, without mixing it into the status line.
func (s *console) Write(p []byte) (int, error) { return s.writeTo(os.Stderr, p) }

// writeTo writes to a stream that may share the screen.
func (s *console) writeTo(file *os.File, p []byte) (int, error) {
	if s.terminal {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.erase()
		if len(p) > 0 {
			s.midLine = p[len(p)-1] != '\n'
		}
	}
	return file.Write(p)
}

// setStatus replaces the status line; "" removes it.
func (s *console) setStatus(text string) {
	// Progress and exit must not wait behind a write that is stuck.
	if !s.mu.TryLock() {
		return
	}
	defer s.mu.Unlock()
	if text == "" {
		s.erase()
		return
	}
	if s.midLine || inBackground(os.Stderr) {
		return
	}
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && 1 < width && width <= len(text) {
		text = text[:width-1] // a line that wraps cannot be erased
	}
	_, _ = os.Stderr.WriteString(eraseLine + text)
	s.hasStatus = true
}

func (s *console) erase() {
	if s.hasStatus {
		_, _ = os.Stderr.WriteString(eraseLine)
		s.hasStatus = false
	}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// wantsColor applies --color, NO_COLOR and TERM to one stream.
func wantsColor(when string, terminal bool) bool {
	if when != "auto" {
		return when == "always"
	}
	return terminal && os.Getenv("NO_COLOR") == "" && !dumbTerminal()
}

func dumbTerminal() bool { return strings.EqualFold(os.Getenv("TERM"), "dumb") }
