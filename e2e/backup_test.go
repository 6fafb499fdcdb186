package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"lvl/internal/testenv"
)

func TestBackupsAreWholeWhileWritersRun(t *testing.T) {
	u := newUser(t, directory)
	u.lvl("init")
	var done atomic.Bool
	var writers sync.WaitGroup
	stop := func() { done.Store(true); writers.Wait() }
	defer stop()
	for _, size := range []int{4, foldedBatch, bulkBatch} {
		writers.Go(func() {
			random := rand.New(rand.NewPCG(11, uint64(size)))
			for n := 0; n < 30 && !done.Load(); n++ {
				if got := u.try(taggedBatch(random, fmt.Sprint(size, "-", n), size), "lvl", "batch"); got.status != 0 {
					t.Errorf("a batch of %d: %+v", size, got)
				}
			}
		})
	}
	u.lvl("watch", "-r", "--prefix", "", "--initial", "--count", "1")
	backups := testenv.Scale(4, 12)
	for n := range backups {
		u.lvl("backup", fmt.Sprint("copy", n))
	}
	stop()
	u.shell(`test -z "$(find copy* -type f -links +1 -o -type l)"; rm -r "$LVL_DB"`)

	for n := range backups {
		// The keys are what the feed leaves, and the feed holds each batch whole.
		feed := u.shell(fmt.Sprintf(`export LVL_DB=copy%d; lvl check
			lvl watch -r --prefix '' --since 0 --once </dev/null | tee feed | lvl --db replay%[1]d batch
			cmp <(lvl list -r) <(lvl --db replay%[1]d list -r); lvl put still works; cat feed`, n))
		changes := map[string]int{}
		for change := range printedChanges(u, strings.NewReader(feed)) {
			changes[change.tag()]++
		}
		for tag, count := range changes {
			if !strings.HasPrefix(tag, fmt.Sprint(count, "-")) {
				t.Errorf("backup %d has %d changes of batch %s", n, count, tag)
			}
		}
	}
}

func TestStoresArePrivateWhateverTheUmask(t *testing.T) {
	u := newUser(t, directory)
	exposed := u.must(taggedBatch(rand.New(rand.NewPCG(12, 13)), "bulk", bulkBatch), "bash", "-euc", `umask 0
		lvl batch; lvl log add one >/dev/null; lvl log drain -- true; lvl process --checkpoint c.json --chunk 0 -- true
		lvl backup copy; lvl backup --salvage saved; lvl put k v; lvl compact
		find "$LVL_DB" copy saved ! -perm 600 ! -perm 700 -ls`)
	if exposed != "" {
		t.Errorf("others have rights to:\n%s", exposed)
	}
}
