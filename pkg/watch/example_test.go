package watch_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"lvl/pkg/kv"
	"lvl/pkg/kv/pebbledir"
	"lvl/pkg/watch"
)

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	engine, err := pebbledir.Open(dir, pebbledir.Options{Create: true})
	if err != nil {
		log.Fatal(err)
	}
	store := kv.New(engine, kv.Options{})
	defer store.Close()
	_ = store.Put(ctx, kv.Root, []byte("user:ada"), kv.Text([]byte("here")))

	watcher := watch.New(store, watch.Options{MapKey: func(key []byte) []byte { return append([]byte("user:"), key...) }})
	_ = watcher.Subscribe(watch.Between([]byte("a"), []byte("m")).WithBackfill(nil))
	for change, err := range watcher.Changes(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		if change.Deleted {
			fmt.Printf("%s left in change %d\n", change.Key, change.Seq)
			break
		}
		fmt.Printf("%s is %s\n", change.Key, change.Value.Bytes)
		_ = store.Delete(ctx, kv.Root, change.Key)
	}
	// Output:
	// user:ada is here
	// user:ada left in change 2
}
