package cmd

import (
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"lvl/internal/input"
	"lvl/pkg/kv"
	"lvl/pkg/record"
)

func batchCommand() *cli.Command {
	return &cli.Command{
		Name:      "batch",
		Usage:     "apply change records in one atomic commit",
		ArgsUsage: "[FILE]",
		Description: describe(`Reads records such as {"type":"put","key":"k","value":1} and {"type":"del","key":"k"} from FILE
or stdin: one a line, pretty-printed, or in an array. A record may also have sublevel, ttl,
ifAbsent and ifValue. One bad record, or one condition that fails, writes nothing.`,
			`echo '{"key":"a","value":1} {"type":"del","key":"b"}' | lvl batch`,
			`lvl batch -s users --key id users.json`,
			`lvl watch -r --prefix '' --initial | lvl --db copy batch --chunk 1000`),
		Flags: []cli.Flag{
			numberFlag("chunk", 0, 0, "commit every `N` records and whenever input pauses, not all at once"),
			nameFlag("key", "store each object whole, under the key in its member `FIELD`"),
		},
		Action: action(0, 1, runBatch),
	}
}

func runBatch(c *call) error {
	file, name := os.Stdin, "stdin"
	if args := c.args(); len(args) == 1 && args[0] != "-" {
		var err error
		if file, err = os.Open(args[0]); err != nil {
			return kv.Invalidf("%w", err)
		}
		defer file.Close()
		name = args[0]
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return kv.Invalidf("%s is a directory, not a file of records", name)
	}
	store, err := c.open(creating)
	if err != nil {
		return err
	}
	writer := record.NewWriter(store, c.Int("chunk"))
	defer writer.Close()
	var paused func() error
	if c.Int("chunk") > 0 {
		paused = func() error { return writer.Commit(c.ctx) }
	}
	meter := c.startBatchMeter(c.reader(file, "records", input.Patience, paused), file, info)
	options := record.Options{Name: name, Sublevel: c.sublevel(), KeyField: c.String("key")}
	err = record.Each(meter, options, func(r *record.Record) error {
		meter.unshown++
		return writer.Add(c.ctx, r)
	})
	if err == nil {
		meter.committing.Store(true)
		err = writer.Commit(c.ctx)
	}
	return withWritten(err, writer.Committed())
}

// withWritten adds to a refusal what is in the store. After any other failure that is not certain.
func withWritten(err error, committed int) error {
	switch {
	case !errors.Is(err, kv.ErrInvalid) && !errors.Is(err, kv.ErrCondition):
		return err
	case committed == 0:
		return fmt.Errorf("%w; nothing was written", err)
	}
	return fmt.Errorf("%w; nothing after record %s was written", err, countText(committed))
}
