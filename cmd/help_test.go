package cmd

import (
	"strings"
	"testing"
	"time"

	"github.com/urfave/cli/v2"
)

func TestEveryHelpHasAnExampleOfItsCommand(t *testing.T) {
	var visit func(path []string, command *cli.Command)
	visit = func(path []string, command *cli.Command) {
		root := rootCommand()
		line, err := parseLine(root, append(path, "--help"))
		if err != nil || !line.help {
			t.Fatalf("%v --help: %v", path, err)
		}
		var help strings.Builder
		if err := printHelp(&help, root, line.command); err != nil {
			t.Fatal(err)
		}
		_, examples, _ := strings.Cut(help.String(), examplesHeading)
		examples, _, _ = strings.Cut(examples, "\n\n")
		if !strings.Contains(examples, "lvl ") || !strings.Contains(examples, strings.Join(path, " ")) || command.Usage == "" {
			t.Errorf("the help of %v lacks a summary or an example:\n%s", path, &help)
		}
		for _, sub := range command.VisibleCommands() {
			visit(append(path, sub.Name), sub)
		}
	}
	visit(nil, rootCommand())
}

func TestProgressShowsRateAndTimeLeft(t *testing.T) {
	for _, c := range []struct {
		unit        string
		done, total int64
		want        string
	}{
		{"records", 25_000, 0, "25,000 records, 2,500/s"},
		{"records", 0, 10, "0 records, 0/s"},
		{inBytes, 20 << 20, 200 << 20, "20 MiB, 2.0 MiB/s, 10%, 1m30s left"},
		{inBytes, 20 << 20, 10 << 20, "20 MiB, 2.0 MiB/s"},
	} {
		p := progress{unit: c.unit}
		p.done.Store(c.done)
		p.total.Store(c.total)
		if got := p.text(10 * time.Second); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
