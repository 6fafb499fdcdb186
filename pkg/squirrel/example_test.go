package squirrel_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"lvl/pkg/kv"
	"lvl/pkg/kv/pebbledir"
	"lvl/pkg/squirrel"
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

	ctx := context.Background()
	queue, err := squirrel.Open(store, "events")
	if err != nil {
		log.Fatal(err)
	}
	for _, event := range []string{"login", "search", "logout"} {
		if _, err := queue.Add(ctx, kv.Text([]byte(event)), squirrel.ID{}); err != nil {
			log.Fatal(err)
		}
	}

	printer := squirrel.Sink{Send: func(_ context.Context, chunk []squirrel.Record) error {
		_, err := fmt.Printf("%q\n", squirrel.Data.Append(nil, chunk))
		return err
	}}
	report, err := queue.Drain(ctx, printer, squirrel.DrainOptions{Limits: squirrel.Limits{Chunk: 2}})
	fmt.Println(report.Delivered, err)
	// Output:
	// "login\nsearch\n"
	// "logout\n"
	// 3 <nil>
}
