package sink_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"lvl/pkg/sink"
)

func ExampleDeliver() {
	command, err := sink.NewCommand([]string{`read -r words; case $words in *BAD*) exit 9;; esac; echo "got $words"`})
	if err != nil {
		log.Fatal(err)
	}
	defer command.Close()

	words := []string{"a", "BAD", "b", "c"}
	err = sink.Deliver(context.Background(), sink.Policy{Reject: []int{9}}, sink.Chunk{
		Len: len(words),
		Send: func(ctx context.Context, from, to int) error {
			line := strings.Join(words[from:to], " ") + "\n"
			return command.Run(ctx, sink.Run{Stdin: strings.NewReader(line), Stdout: os.Stdout})
		},
		Park: func(from, to int, _ error) error {
			fmt.Println("parked", words[from:to])
			return nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// got a
	// parked [BAD]
	// got b c
}
