package cmd

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"lvl/internal/input"
	"lvl/pkg/squirrel"
)

func logPeekCommand() *cli.Command {
	return &cli.Command{
		Name:  "peek",
		Usage: "print the waiting records, and remove nothing",
		Description: describe(`Prints what a drain would deliver now.`,
			`lvl log peek --max 5 --format lines`,
			`lvl log peek --queue default.dead --format data`),
		Flags: logFlags(takingFlags()...),
		Action: queueAction(func(c *call, queue *squirrel.Queue) error {
			var buffer []byte
			format := c.format()
			for chunk, err := range queue.Peek(c.ctx, c.limits()) {
				if err != nil {
					return err
				}
				buffer = format.Append(buffer[:0], chunk)
				if err := c.out.data(buffer); err != nil {
					return err
				}
			}
			return nil
		}),
	}
}

func logLenCommand() *cli.Command {
	return &cli.Command{
		Name:        "len",
		Usage:       "print how many records wait",
		Description: describe(`A queue that was never used has 0. 'lvl stat' shows all queues.`, `lvl log len --queue audit`),
		Flags:       logFlags(),
		Action: queueAction(func(c *call, queue *squirrel.Queue) error {
			waiting, err := queue.Len(c.ctx)
			if err != nil {
				return err
			}
			return c.out.printf("%d\n", waiting)
		}),
	}
}

func logClearCommand() *cli.Command {
	return &cli.Command{
		Name:  "clear",
		Usage: "erase a queue's records",
		Description: describe(`Erases the records that wait and those kept for a rewind. Parked records, which have a
queue of their own, and the offsets of --file stay.`,
			`lvl log clear --queue default.dead`,
			`lvl log clear --drained`),
		Flags: logFlags(boolFlag("drained", "erase only what is kept for a rewind, to free its space")),
		Action: queueAction(func(c *call, queue *squirrel.Queue) error {
			if c.Bool("drained") {
				return queue.ClearDrained(c.ctx)
			}
			return queue.Clear(c.ctx)
		}),
	}
}

func logRewindCommand() *cli.Command {
	return &cli.Command{
		Name:  "rewind",
		Usage: "bring back records that were drained to stdout",
		Description: describe(`A pipe cannot tell that a later stage failed, so what a drain wrote to stdout is kept for a day
(up to 256 MiB, and the latest drain always whole). Without a flag, all of it waits again.`,
			`lvl log drain | ship || lvl log rewind --last`,
			`lvl log rewind --since 2h`),
		Flags: logFlags(
			checkedFlag("since", "", "only what was drained since `TIME`: 2h (ago), 2024-01-31T15:04:05Z, '2024-01-31 15:04' or epoch time",
				func(text string) (string, error) {
					since, err := parseTime(text)
					return strconv.FormatInt(since.UnixMicro(), 10), err
				}),
			boolFlag("last", "only what the latest drain took"),
		),
		Action: queueAction(runLogRewind),
	}
}

func runLogRewind(c *call, queue *squirrel.Queue) error {
	if err := c.atMostOne("since", "last"); err != nil {
		return err
	}
	rewind := func() (uint64, error) { return queue.Rewind(c.ctx, time.UnixMicro(c.Int64("since"))) }
	if c.Bool("last") {
		rewind = func() (uint64, error) { return queue.RewindLast(c.ctx) }
	}
	return noteMoved(rewind())
}

// noteMoved tells a person, but no script, how many records came back.
func noteMoved(count uint64, err error) error {
	if err == nil && stderr.terminal {
		notef("%s back in the queue", recordsText(count, "is", "are"))
	}
	return err
}

// parseTime reads a date (local unless it has a zone), a time since the epoch
// in seconds, milliseconds or microseconds (a record's T), or a duration ago.
func parseTime(text string) (time.Time, error) {
	const year2001 = 1e9
	if count, err := strconv.ParseInt(strings.TrimPrefix(text, "@"), 10, 64); err == nil && (count >= year2001 || count == 0) {
		for count != 0 && count < year2001*1e6 {
			count *= 1000
		}
		return time.UnixMicro(count), nil
	}
	if ago, err := input.Duration(text); err == nil {
		return time.Now().Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), time.Local); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time such as 2h (ago), 2024-01-31T15:04:05Z or 1706713445", text)
}

func logRequeueCommand() *cli.Command {
	return &cli.Command{
		Name:  "requeue",
		Usage: "put parked records back",
		Description: describe(`Moves all records from the queue NAME.dead to the end of the queue NAME, with their ids.`,
			`lvl log requeue`,
			`lvl log requeue --queue audit`),
		Flags: logFlags(),
		Action: queueAction(func(c *call, queue *squirrel.Queue) error {
			count, err := queue.Requeue(c.ctx)
			if origin, isDead := strings.CutSuffix(queue.Name(), squirrel.DeadSuffix); isDead && count == 0 {
				return cmp.Or(err, c.usagef("nothing is parked from %s; to put its own records back, give --queue %s", queue.Name(), origin))
			}
			return noteMoved(count, err)
		}),
	}
}
