package mysqltables_test

import (
	"testing"
	"time"

	"lvl/internal/mysqltest"
	"lvl/pkg/kv"
	"lvl/pkg/kv/mysqltables"
)

// The proxy makes the writer's connection stop where a slow sync would: with its commit showing and its lock held.
func TestNobodyReadsACommitThatHasNotEnded(t *testing.T) {
	db := mysqltest.New(t)
	p := newProxy(t, db)
	writer := open(t, p.address)
	reader := openWith(t, db.Address(), mysqltables.Options{LockTimeout: time.Millisecond})
	put(t, writer, kv.Root, "k", "old")
	same(t, feed(t, reader), "k=old")

	p.replace("DO RELEASE_LOCK", "DO IS_USED_LOCK")
	put(t, writer, kv.Root, "k", "new")
	_, err := reader.Get(t.Context(), kv.Root, []byte("k"))
	fails(t, err, nil, "still being synced")

	p.cut()
	same(t, feed(t, open(t, db.Address())), "k=old", "k=new")
}
