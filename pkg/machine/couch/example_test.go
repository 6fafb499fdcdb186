package couch_test

import (
	"fmt"
	"log"

	"lvl/pkg/machine"
	"lvl/pkg/machine/couch"
)

func Example() {
	source, err := couch.New("http://reader:secret@localhost:5984/orders", couch.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer source.Close()
	// With a store: machine.New(store, options).Run(ctx, machine.Copy(machine.Move(kv.Root, "orders")))
	options := machine.Options{Checkpoint: "orders.json", Source: source, Follow: true, Chunk: 1000}
	fmt.Println(options.Source.Name())
	// Output: http://localhost:5984/orders
}
