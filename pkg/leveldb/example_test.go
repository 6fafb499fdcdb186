package leveldb_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"lvl/pkg/kv"
	"lvl/pkg/kv/pebbledir"
	"lvl/pkg/leveldb"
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

	source, err := leveldb.Open("testdata/bang")
	if err != nil {
		log.Fatal(err)
	}
	defer source.Close()
	count, err := source.Import(ctx, store, leveldb.Options{})
	if err != nil {
		log.Fatal(err)
	}
	value, _ := store.Get(ctx, "foo/bar", []byte("h"))
	fmt.Printf("%d keys; h is %s\n", count, value.Bytes)
	// Output: 7 keys; h is {"n":27}
}
