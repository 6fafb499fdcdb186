package shellword_test

import (
	"fmt"

	"lvl/internal/shellword"
)

func ExampleSplit() {
	line := shellword.Split(`lvl get -s "my app" 'user `, false)
	fmt.Printf("%q %q\n", line.Words, line.Last)
	// Output: ["lvl" "get" "-s" "my app"] "user "
}
