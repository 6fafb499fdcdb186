package record_test

import (
	"fmt"
	"strings"

	"lvl/pkg/record"
)

func Example() {
	const text = `[
	  {"key": "h", "value": {"n": 27}},
	  {"type": "del", "key": "old", "sublevel": "users"},
	  {"key": "broken"}
	]`
	err := record.Each(strings.NewReader(text), record.Options{Name: "ops.json"}, func(r *record.Record) error {
		fmt.Printf("%s", record.Append(nil, r.Change, record.Extras{Sublevel: true}))
		return nil
	})
	fmt.Println(err)
	// Output:
	// {"type":"put","key":"h","value":{"n":27},"sublevel":"/"}
	// {"type":"del","key":"old","sublevel":"users"}
	// ops.json line 4: a put needs a "value"
}
