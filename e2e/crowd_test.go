package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"lvl/internal/testenv"
)

// A crowd is processes that write to one store at once, and what they were told.
type crowd struct {
	*reaper
	mu       sync.Mutex
	writes   map[string]attemptedWrite // by tag
	counts   map[string]bool           // what acknowledged increments printed
	killedUp int                       // increments that were killed
	tables   map[string]bool           // every table file that was seen
	received map[string]string         // tag -> id, of the records that the drain delivered
}

type attemptedWrite struct {
	changes      int // zero for a queue's record
	acknowledged bool
	id           string
}

func TestEightWritersUnderKills(t *testing.T) {
	u := newUser(t, directory)
	c := &crowd{reaper: newReaper(u), writes: map[string]attemptedWrite{}, counts: map[string]bool{},
		tables: map[string]bool{}, received: map[string]string{}}
	receiver := httptest.NewServer(c)
	defer receiver.Close()
	drainArgs := []string{"log", "drain", "--chunk", "5", "--to", receiver.URL}
	follow := append([]string{"--follow", "--flush-after", "50ms"}, drainArgs...)
	steady, hunted, drain := startFeedCopy(u, "steady"), startFeedCopy(u, "hunted"), u.start(follow...)

	var writers sync.WaitGroup
	rounds := make(chan struct{}, 1)
	for writer := range 8 {
		writers.Go(func() {
			random := rand.New(rand.NewPCG(8, uint64(writer)))
			for n := 0; !t.Failed() && (c.compactedTables() == 0 || c.kills.Load() < int64(testenv.Scale(60, 2000))); n++ {
				c.write(random, fmt.Sprintf("w%d-%d", writer, n))
				if n%8 == 7 && writer == 0 && len(rounds) == 0 {
					rounds <- struct{}{}
				}
			}
		})
	}
	go func() { writers.Wait(); close(rounds) }()
	defer writers.Wait()
	followerKills := 0
	for range rounds {
		hunted.killAndResume()
		killFollower(u, drain)
		drain = u.start(follow...)
		followerKills += 2
	}
	killFollower(u, drain)
	u.lvl(drainArgs...)
	receiver.Close()

	u.lvl("put", "end", "end")
	steady.finish()
	hunted.finish()
	u.must("", "cmp", steady.file.Name(), hunted.file.Name())
	landed := c.checkFeed(steady.file.Name())
	c.checkQueue()
	u.lvl("check")
	t.Logf("%d commands, %d killed, of which %d had committed; %d kills of a watcher or the drain; %d tables compacted away; %s",
		len(c.writes)+len(c.counts)+c.killedUp, c.kills.Load(), landed, followerKills, c.compactedTables(), u.lvl("stat"))
}

// write runs one command of a random kind.
func (c *crowd) write(random *rand.Rand, tag string) {
	var got result
	changes, kind := 1, random.IntN(40)
	switch {
	case kind < 10:
		got = c.run(random, "incr", "", "incr", "count")
	case kind < 20:
		got = c.run(random, "put", "", "put", fmt.Sprint("key", random.IntN(50)), tag+" "+filler(random, random.IntN(8<<10)))
	case kind < 30:
		got, changes = c.run(random, "add", "", "log", "add", tag), 0
	default:
		changes = []int{3, 3, 3, 3, 3, foldedBatch, foldedBatch, foldedBatch, foldedBatch, bulkBatch}[kind-30]
		got = c.run(random, fmt.Sprint("batch", changes), taggedBatch(random, tag, changes), "batch")
	}
	if got.status != 0 && got.status != killedStatus || complaints(got.stderr) != nil {
		c.user.t.Errorf("%s: status %d\n%s", tag, got.status, got.stderr)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// What a command printed before it was killed is a promise too.
	switch printed := strings.TrimSpace(got.stdout); {
	case kind >= 10:
		c.writes[tag] = attemptedWrite{changes, got.status == 0 || printed != "", printed}
	case printed == "":
		c.killedUp++
	case c.counts[printed]:
		c.user.t.Errorf("two increments gave %s", printed)
	default:
		c.counts[printed] = true
	}
}

// compactedTables returns how many table files have come and gone.
func (c *crowd) compactedTables() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	present, _ := filepath.Glob(filepath.Join(c.user.db, "lvl.tables", "*.sst"))
	for _, name := range present {
		c.tables[name] = true
	}
	return len(c.tables) - len(present)
}

// ServeHTTP is the drain's receiver.
func (c *crowd) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var chunk []struct{ I, D string }
	if json.NewDecoder(r.Body).Decode(&chunk) != nil {
		w.WriteHeader(http.StatusBadRequest) // the drain was killed
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, record := range chunk {
		if earlier, repeated := c.received[record.D]; repeated && earlier != record.I {
			c.user.t.Errorf("%s came as %s and as %s", record.D, earlier, record.I)
		}
		c.received[record.D] = record.I
	}
}

func (c *crowd) checkQueue() {
	for tag, write := range c.writes {
		if write.changes == 0 && write.acknowledged && c.received[tag] != write.id {
			c.user.t.Errorf("%s was added as %q, and delivered as %q", tag, write.id, c.received[tag])
		}
	}
}

// killFollower kills a process that should have gone on for ever, in silence.
func killFollower(u *user, follower *process) {
	follower.kill()
	if status := follower.wait(); status != killedStatus || complaints(follower.stderr.String()) != nil {
		u.t.Errorf("%q: status %d\n%s", follower.cmd.Args, status, follower.stderr)
	}
}
