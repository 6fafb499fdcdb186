package mysqltables_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"lvl/pkg/kv"
	"lvl/pkg/kv/mysqltables"
)

func Example() {
	ctx := context.Background()
	engine, err := mysqltables.Open(ctx, os.Getenv("LVL_DB"), mysqltables.Options{Create: true})
	if err != nil {
		log.Fatal(err)
	}
	store := kv.New(engine, kv.Options{})
	defer store.Close()

	// This makes a row in the table foo_bar.
	fmt.Println(store.Put(ctx, "foo/bar", []byte("greeting"), kv.Text([]byte("hello"))))
}
