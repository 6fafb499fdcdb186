package e2e

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// killedStatus is the status of a process that SIGKILL found still running.
const killedStatus = 137

// A reaper runs commands, and kills about a third of them at a random point. It is safe for concurrent use.
type reaper struct {
	user  *user
	kills atomic.Int64

	mu sync.Mutex
	// usual is how long each kind of command takes. It follows the machine's load.
	usual map[string]time.Duration
}

func newReaper(u *user) *reaper { return &reaper{user: u, usual: map[string]time.Duration{}} }

func (r *reaper) run(random *rand.Rand, kind, stdin string, args ...string) result {
	r.mu.Lock()
	usual := r.usual[kind]
	r.mu.Unlock()
	cmd := r.user.command("lvl", args...)
	cmd.Stdin = strings.NewReader(stdin)
	p, err := startProcess(cmd, false)
	if err != nil {
		return result{stderr: err.Error(), status: -1}
	}
	started, doomed := time.Now(), usual > 0 && random.IntN(2) == 0
	if doomed {
		// A process spends the first part of its life starting up, where a kill proves little.
		select {
		case <-p.exited:
		case <-time.After(time.Duration((0.3 + 0.8*random.Float64()) * float64(usual))):
			p.kill()
		}
	}
	status := p.wait()
	if status == killedStatus {
		r.kills.Add(1)
	} else if took := time.Since(started); !doomed {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.usual[kind] = (usual + took) / 2
	}
	return result{p.stdout.String(), p.stderr.String(), status}
}

// complaints returns the lines of stderr, except the notice of a long wait, which a busy machine can cause.
func complaints(stderr string) (lines []string) {
	for line := range strings.Lines(stderr) {
		if !strings.HasPrefix(line, "lvl: warning: waiting for ") {
			lines = append(lines, line)
		}
	}
	return lines
}

// filler returns text that does not compress much.
func filler(random *rand.Rand, size int) string {
	data := make([]byte, size*3/4)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return base64.StdEncoding.EncodeToString(data)
}

// Batches of these many values of 4 KiB are folded when their process ends, and ingested.
const foldedBatch, bulkBatch = 24, 300

// taggedBatch returns records for keys 0 to count-1 of two sublevels in turn, whose values start with the tag and a space.
func taggedBatch(random *rand.Rand, tag string, count int) string {
	var records strings.Builder
	for i := range count {
		fmt.Fprintf(&records, `{"sublevel":%q,"key":"%04d","value":"%s %s"}`+"\n", []string{"a", "b/c"}[i%2], i, tag, filler(random, 4<<10))
	}
	return records.String()
}
