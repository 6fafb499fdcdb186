package spool_test

import (
	"cmp"
	"fmt"
	"log"

	"lvl/internal/spool"
)

func ExampleSorter() {
	sorter := spool.NewSorter("")
	defer sorter.Close()
	add := func(key, value string) error { return sorter.Add([]byte(key), nil, []byte(value)) }
	if err := cmp.Or(add("b", "first"), add("a", "only"), add("b", "last"), sorter.Finish()); err != nil {
		log.Fatal(err)
	}
	for pair, err := range sorter.All() {
		fmt.Printf("%s %s %v\n", pair.Key, pair.Value, err)
	}
	// Output:
	// a only <nil>
	// b last <nil>
}
