package cmd

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"lvl/pkg/kv"
	"lvl/pkg/kv/pebbledir"
	"lvl/pkg/squirrel"
)

func backupCommand() *cli.Command {
	return &cli.Command{
		Name:      "backup",
		Usage:     "copy the whole store into a new directory",
		ArgsUsage: "DIR",
		Description: describe(`The copy is one snapshot, with the feed, queues and consumers, taken while writers go on.
It is a store of its own: to restore, use it as --db or move it into place.`,
			`lvl backup "lvl-$(date +%F)"`,
			`lvl --db damaged backup --salvage saved`),
		Flags: []cli.Flag{
			boolFlag("salvage", "copy what is still readable in a damaged store, and name what is not; status 3 if anything is lost"),
		},
		Action: action(1, 1, runBackup),
	}
}

func runBackup(c *call) error {
	dir := c.args()[0]
	if dir == "" || strings.Contains(dir, "://") {
		return c.usagef("a backup goes into a directory, not %.80q", redact(dir))
	}
	if c.Bool("salvage") {
		return runSalvage(c, dir)
	}
	engine, err := c.openEngine(existing, nil)
	if err != nil {
		return err
	}
	size, err := engine.Size(c.ctx)
	if err != nil {
		return err
	}
	copied := c.startProgress(inBytes, size, nil)
	return pebbledir.Backup(c.ctx, engine, dir, pebbledir.BackupOptions{Progress: copied.done.Store})
}

func runSalvage(c *call, dir string) error {
	source, err := c.location()
	if err != nil {
		return err
	}
	if strings.Contains(source, "://") {
		return c.usagef("--salvage reads a store's files, so it needs a directory; MySQL tables are repaired with the server's own tools")
	}
	copied := c.startProgress(inBytes, 0, nil)
	losses, err := pebbledir.Salvage(c.ctx, source, c.directoryOptions(), dir, pebbledir.BackupOptions{Progress: copied.done.Store})
	for _, loss := range losses {
		warn(loss)
	}
	if err != nil {
		return err
	}
	if err := repairQueues(c, dir); err != nil {
		return fmt.Errorf("%s holds what was readable, but its queues may hide new records: %w; remove it and salvage again", dir, err)
	}
	if len(losses) > 0 {
		return fmt.Errorf("some of %s could not be read; the rest is saved in %s", source, dir)
	}
	return nil
}

func repairQueues(c *call, dir string) error {
	engine, err := pebbledir.Open(dir, c.directoryOptions())
	if err != nil {
		return err
	}
	saved := kv.New(engine, kv.Options{Warn: warn})
	return cmp.Or(squirrel.Repair(c.ctx, saved), saved.Close())
}
