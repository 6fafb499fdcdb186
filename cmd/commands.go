package cmd

import "github.com/urfave/cli/v2"

// commands returns lvl's commands, in the order that help lists them.
func commands() []*cli.Command {
	return []*cli.Command{
		// Keys and values.
		putCommand(),
		getCommand(),
		delCommand(),
		incrCommand(),
		listCommand(),
		batchCommand(),
		sublevelsCommand(),

		// Changes and queues.
		watchCommand(),
		logCommand(),
		processCommand(),

		// Upkeep.
		initCommand(),
		statCommand(),
		consumersCommand(),
		checkCommand(),
		compactCommand(),
		backupCommand(),
		importCommand(),
		completionCommand(),
		completeCommand(),
	}
}
