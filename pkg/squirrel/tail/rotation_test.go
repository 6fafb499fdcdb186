package tail

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"lvl/internal/testenv"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", strconv.Itoa(testenv.Scale(150, 10000)))
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.steps", "60")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// A world is a writer, a rotator that moves one step at a time, and a reader that may run between any two steps.
type world struct {
	t    *rapid.T
	path string

	copies, dates, compresses, delays, keepsTimes bool

	out     *os.File
	written []string
	steps   []func() // of the rotation under way
	paused  bool     // between a copy and its truncation, when a line could be lost
	rotated []string // newest first

	position []byte
	read     []string
	sawGap   bool
}

func TestEveryLineComesOnceAndInOrderWhateverTheRotation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp("", "tail")
		w := &world{t: t, path: filepath.Join(dir, "app.log")}
		w.check(err)
		defer os.RemoveAll(dir)
		w.copies, w.dates = rapid.Bool().Draw(t, "copytruncate"), rapid.Bool().Draw(t, "dateext")
		w.compresses, w.delays = rapid.Bool().Draw(t, "compress"), rapid.Bool().Draw(t, "delaycompress")
		w.keepsTimes = rapid.Bool().Draw(t, "compression keeps times")
		w.reopen()
		defer func() { w.out.Close() }()
		w.catchUp(-1)
		t.Repeat(map[string]func(*rapid.T){
			"write":     func(t *rapid.T) { w.write(rapid.SampledFrom([]int{0, 0, 3000, 9000}).Draw(t, "padding")) },
			"step":      func(*rapid.T) { w.step() },
			"rotate":    func(*rapid.T) { w.step(); w.finishRotation() },
			"read":      func(*rapid.T) { w.catchUp(-1) },
			"read some": func(t *rapid.T) { w.catchUp(rapid.IntRange(0, 2).Draw(t, "lines")) },
			"read during a rotation": func(*rapid.T) {
				w.scan(func() error { w.step(); w.write(0); return nil })
			},
		})
		w.finishRotation()
		if w.catchUp(-1); !slices.Equal(w.read, w.written) {
			t.Fatalf("read %.12q\nwant %.12q", w.read, w.written)
		}
	})
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) reopen() {
	w.out.Close()
	out, err := os.OpenFile(w.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	w.check(err)
	w.out = out
}

func (w *world) write(padding int) {
	if !w.paused {
		w.written = append(w.written, fmt.Sprintf("line %04d%*s", len(w.written), padding, ""))
		_, err := fmt.Fprintln(w.out, w.written[len(w.written)-1])
		w.check(err)
	}
}

var errKilled = errors.New("killed")

// catchUp reads up to limit lines, or all if it is negative.
func (w *world) catchUp(limit int) {
	w.scan(func() error {
		if limit--; limit == -1 {
			return errKilled
		}
		return nil
	})
}

func (w *world) scan(beforeLine func() error) {
	log, err := New(w.path, Options{})
	w.check(err)
	defer log.Close()
	log.gapTime = 0
	stalled := len(w.steps) > 0 // and so a renumbering may have left a gap
	scan, err := log.Scan(w.t.Context(), w.position, false)
	w.check(err)
	defer scan.Close()
	err = scan.Read(w.t.Context(), Reader{Line: func(line []byte) error {
		err := beforeLine()
		if err == nil {
			w.read = append(w.read, string(line))
		}
		return err
	}})
	w.sawGap = w.sawGap || stalled && scan.gap != ""
	if _, lost := errors.AsType[*LostError](err); lost && w.sawGap {
		err, w.sawGap = nil, false
	}
	if !errors.Is(err, errKilled) && !errors.Is(err, ErrMoved) {
		w.check(err)
	}
	w.check(errors.Join(scan.Doubts()...))
	w.position = scan.Position()
}

func (w *world) finishRotation() {
	for len(w.steps) > 0 {
		w.step()
	}
}

func (w *world) step() {
	if len(w.steps) == 0 {
		w.plan()
	}
	step := w.steps[0]
	w.steps = w.steps[1:]
	step()
}

// plan lays out the steps of one rotation, in logrotate's order.
func (w *world) plan() {
	then := func(step func()) { w.steps = append(w.steps, step) }
	if w.compresses && w.delays && len(w.rotated) > 0 {
		w.planCompression(then)
	}
	newest := fmt.Sprintf("%s-%d", w.path, 20240101+len(w.rotated))
	if !w.dates {
		newest = w.path + ".1"
		for i, from := range slices.Backward(w.rotated) {
			to := fmt.Sprintf("%s.%d%s", w.path, i+2, packing(from))
			w.rotated[i] = to
			then(func() { w.check(os.Rename(from, to)) })
		}
	}
	w.rotated = slices.Insert(w.rotated, 0, newest)
	if w.copies {
		then(func() { content := w.content(w.path); w.check(os.WriteFile(newest, content[:len(content)/2], 0o600)) })
		then(func() { w.paused = true; w.check(os.WriteFile(newest, w.content(w.path), 0o600)) })
		then(func() { w.paused = false; w.check(os.Truncate(w.path, 0)) })
	} else {
		then(func() { w.check(os.Rename(w.path, newest)) })
		then(func() { w.check(os.WriteFile(w.path, nil, 0o600)) })
		then(w.reopen)
	}
	if w.compresses && !w.delays {
		w.planCompression(then)
	}
}

func (w *world) planCompression(then func(func())) {
	plain := w.rotated[0]
	w.rotated[0] += ".gz"
	then(func() { w.check(os.WriteFile(plain+".gz", []byte("\x1f\x8b"), 0o600)) })
	then(func() {
		var packed bytes.Buffer
		packer, _ := gzip.NewWriterLevel(&packed, gzip.HuffmanOnly)
		_, err := packer.Write(w.content(plain))
		info, statErr := os.Stat(plain)
		w.check(errors.Join(err, statErr, packer.Close(), os.WriteFile(plain+".gz", packed.Bytes(), 0o600)))
		if w.keepsTimes {
			w.check(os.Chtimes(plain+".gz", time.Time{}, info.ModTime()))
		}
	})
	then(func() { w.check(os.Remove(plain)) })
}

func (w *world) content(path string) []byte {
	content, err := os.ReadFile(path)
	w.check(err)
	return content
}
