package cmd

import (
	"bytes"
	"cmp"
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"lvl/internal/input"
	"lvl/pkg/kv"
	"lvl/pkg/record"
)

func getCommand() *cli.Command {
	return &cli.Command{
		Name:      "get",
		Usage:     "print a key's value",
		ArgsUsage: "KEY | --stdin",
		Description: describe(`Prints the exact bytes, with a final newline added only on a terminal. A missing key is status 1.`,
			`lvl get greeting`,
			`lvl get retries --default 3`,
			`printf 'ada\nalan\n' | lvl get -s users --stdin`),
		Flags: []cli.Flag{
			stringFlag("default", "", "print `V` if the key is missing"),
			boolFlag("stdin", "read a key a line, and print a change record for each: a del for a miss"),
		},
		Action: action(0, 1, runGet),
	}
}

func runGet(c *call) error {
	keys, get := 1, getOne
	if c.Bool("stdin") {
		keys, get = 0, getEach
	}
	if err := cmp.Or(c.wantArgs(keys, keys), c.atMostOne("stdin", "default")); err != nil {
		return err
	}
	store, err := c.open(existing)
	if err != nil {
		return err
	}
	return get(c, store)
}

func getOne(c *call, store *kv.Store) error {
	value, err := store.Get(c.ctx, c.sublevel(), []byte(c.args()[0]))
	if errors.Is(err, kv.ErrNotFound) && c.IsSet("default") {
		value, err = kv.Text([]byte(c.String("default"))), nil
	}
	if err != nil {
		return err
	}
	if c.out.terminal && !bytes.HasSuffix(value.Bytes, []byte("\n")) {
		value.Bytes = append(value.Bytes, '\n')
	}
	return c.out.data(value.Bytes)
}

// getEach answers from one snapshot for as long as keys keep coming, and from
// a new one after each pause, so a script that asks in turns sees its own writes.
func getEach(c *call, store *kv.Store) error {
	var snapshot *kv.Snapshot
	release := func() {
		if snapshot != nil {
			snapshot.Close()
			snapshot = nil
		}
	}
	defer release()
	keys := c.reader(os.Stdin, "keys", 0, func() error { release(); return nil })
	lines, sublevel := input.NewLines(input.Decode(keys), "stdin"), c.sublevel()
	for key, err := range lines.Text() {
		if err == nil && snapshot == nil {
			snapshot, err = store.Snapshot(c.ctx)
		}
		if err != nil {
			return err
		}
		value, found, err := snapshot.Get(sublevel, key)
		if errors.Is(err, kv.ErrInvalid) {
			return lines.Errorf("%w", err)
		} else if err != nil {
			return err
		}
		if err := c.out.record(kv.Change{Key: key, Value: value, Deleted: !found}, record.Extras{}); err != nil {
			return err
		}
	}
	return nil
}
