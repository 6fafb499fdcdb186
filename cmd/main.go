package cmd

import (
	"context"
	"os"
	"runtime/debug"

	"github.com/urfave/cli/v2"
)

// Main runs the command in os.Args and exits.
func Main() {
	tuneMemory()
	c := newCall()
	exit(c.finish(c.dispatch(os.Args[1:])))
}

// tuneMemory spares short commands the collector, and has it work harder well
// before a long one reaches 256 MiB. GOGC and GOMEMLIMIT override it.
func tuneMemory() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(176 << 20)
	}
}

// rootCommand returns the tree of commands. Its own flags are the ones that every command takes.
func rootCommand() *cli.Command {
	return &cli.Command{
		Name:      "lvl",
		HelpName:  "lvl",
		Usage:     "a key-value store, change feed and log queue for the shell",
		ArgsUsage: "COMMAND [ARG...]",
		Description: describe(`Any number of lvl processes can use one store at once. Flags go anywhere; -- ends them.
Exit status: 0 done, 1 a negative answer, 2 bad usage or input, 3 the store or source failed,
4 a sink or handler failed, 5 done but some was parked.`,
			`lvl put greeting hello`,
			`lvl get greeting`,
			`lvl list --help`),
		Flags:       globalFlags(),
		Subcommands: commands(),
	}
}

func (c *call) dispatch(args []string) error {
	root := rootCommand()
	line, err := parseLine(root, args)
	switch {
	case err != nil:
		return err
	case line.help:
		return printHelp(c.out, root, line.command)
	case line.version:
		return c.out.printf("lvl %s\n", version())
	}
	c.line = line
	// The library sees one command, with its flags first, so none of its guesses about arguments apply.
	command := *line.command
	command.Subcommands, command.HideHelp = nil, true
	command.Flags = flagsOf(root, line.command)
	app := &cli.App{
		Name:                      root.Name,
		Commands:                  []*cli.Command{&command},
		HideHelp:                  true,
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
	command.OnUsageError = func(_ *cli.Context, err error, _ bool) error { return c.usagef("%w", err) }
	return app.RunContext(context.WithValue(c.ctx, callKey{}, c), append([]string{root.Name, command.Name}, line.arranged()...))
}
