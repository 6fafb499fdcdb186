package cmd

import (
	"strings"

	"github.com/urfave/cli/v2"

	"lvl/pkg/kv/pebbledir"
)

func backupCommand() *cli.Command {
	return &cli.Command{
		Name:      "backup",
		Usage:     "copy the whole store into a new directory",
		ArgsUsage: "DIR",
		Description: describe(`The copy is one snapshot, with the feed, queues and consumers, taken while writers go on.
It is a store of its own: to restore, use it as --db or move it into place.`,
			`lvl backup "lvl-$(date +%F)"`),
		Action: action(1, 1, runBackup),
	}
}

func runBackup(c *call) error {
	dir := c.args()[0]
	if dir == "" || strings.Contains(dir, "://") {
		return c.usagef("a backup goes into a directory, not %.80q", redact(dir))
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
