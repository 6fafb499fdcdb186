package machine_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"lvl/pkg/kv"
	"lvl/pkg/kv/pebbledir"
	"lvl/pkg/machine"
	"lvl/pkg/record"
)

// An index of users by email, written exactly once.
func Example() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	engine, err := pebbledir.Open(filepath.Join(dir, "db"), pebbledir.Options{Create: true})
	if err != nil {
		log.Fatal(err)
	}
	ctx, store := context.Background(), kv.New(engine, kv.Options{})
	defer store.Close()
	_ = store.Put(ctx, "users", []byte("u1"), kv.Text([]byte("u1@example.org")))
	_ = store.Put(ctx, "users", []byte("u2"), kv.Text([]byte("unknown")))

	indexer := machine.New(store, machine.Options{
		Checkpoint: filepath.Join(dir, "index.json"),
		Selection:  &kv.Selection{Sublevel: "users"},
	})
	err = indexer.Run(ctx, machine.Each(func(_ context.Context, change machine.Change, chunk *machine.Chunk) error {
		if !bytes.ContainsRune(change.Value.Bytes, '@') {
			return machine.ErrSkip
		}
		entry := kv.Change{Sublevel: "by-email", Key: change.Value.Bytes, Value: kv.Text(change.Key)}
		return chunk.Apply(record.Record{Change: entry})
	}))
	if err != nil {
		log.Fatal(err)
	}
	user, _ := store.Get(ctx, "by-email", []byte("u1@example.org"))
	fmt.Printf("%s %+v\n", user.Bytes, indexer.Stats())
	// Output: u1 {Handled:1 Skipped:1 Parked:0 Failed:0 Waiting:0}
}
