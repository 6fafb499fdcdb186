package pebbledir_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"lvl/pkg/kv"
	"lvl/pkg/kv/pebbledir"
)

func Example() {
	dir, err := os.MkdirTemp("", "store")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	engine, err := pebbledir.Open(dir, pebbledir.Options{Create: true})
	if err != nil {
		log.Fatal(err)
	}
	store := kv.New(engine, kv.Options{})
	defer store.Close()

	visits, err := store.Incr(context.Background(), "stats", []byte("visits"), 1, 0)
	fmt.Println(visits, err)
	// Output: 1 <nil>
}
