package cmd

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"lvl/pkg/kv"
)

// A commandLine is the user's words, sorted out. The library wants flags before
// arguments and after the command; users may put them anywhere.
type commandLine struct {
	command       *cli.Command
	flags         []string // each as --name=value
	args          []string
	afterDashes   int // how many of args followed "--"
	help, version bool
	err           error // the first fault in a flag
}

func (l *commandLine) arranged() []string {
	if l.command.SkipFlagParsing {
		return l.args
	}
	return slices.Concat(l.flags, []string{"--"}, l.args)
}

func parseLine(root *cli.Command, words []string) (*commandLine, error) {
	line := locate(root, root, words)
	if line.command == root && len(line.args) > 0 && line.args[0] == "help" {
		line = locate(root, root, line.args[1:])
		line.help = true
	}
	command := line.command
	switch {
	case command.Action == nil && len(line.args) > 0:
		return nil, usageError(command, "%w", unknownCommand(command, line.args[0]))
	case line.help:
		return line, nil
	case line.err != nil:
		return nil, usageError(command, "%w", line.err)
	case command.Action == nil && !line.version:
		return nil, usageError(command, "missing command, one of: %s", strings.Join(commandNames(command), ", "))
	}
	return line, nil
}

// locate finds the deepest command at or below this one that the words name, or nil.
// Which words are flags' values depends on the command, so each likely one has its try.
func locate(root, command *cli.Command, words []string) *commandLine {
	var best *commandLine
	for _, sub := range command.Subcommands {
		if !slices.Contains(words, sub.Name) {
			continue
		}
		sub.HelpName = command.HelpName + " " + sub.Name
		if line := locate(root, sub, words); line != nil && (best == nil || best.err != nil && line.err == nil) {
			best = line
		}
	}
	if best != nil {
		return best
	}
	line := &commandLine{command: command, args: words}
	if !command.SkipFlagParsing {
		line.scan(flagsOf(root, command), words)
	}
	path := strings.Fields(command.HelpName)[1:]
	if len(line.args) < len(path) || !slices.Equal(line.args[:len(path)], path) {
		return nil
	}
	line.args = line.args[len(path):]
	line.afterDashes = min(line.afterDashes, len(line.args))
	return line
}

// flagsOf returns a command's own flags and the global ones.
func flagsOf(root, command *cli.Command) []cli.Flag {
	if command == root {
		return root.Flags
	}
	return slices.Concat(command.Flags, root.Flags)
}

func (l *commandLine) scan(flags []cli.Flag, words []string) {
	l.args = nil
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		if word == "--" {
			l.args, l.afterDashes = append(l.args, words...), len(words)
			return
		}
		if len(word) < 2 || word[0] != '-' {
			l.args = append(l.args, word)
			continue
		}
		spelled, value, hasValue := strings.Cut(word, "=")
		flag := flagNamed(flags, strings.TrimPrefix(spelled[1:], "-"))
		switch {
		case flag == nil && strings.ContainsRune("0123456789.", rune(word[1])):
			l.args = append(l.args, word)
		case flag == nil:
			l.err = cmp.Or(l.err, unknownFlag(flags, spelled))
		case hasValue:
			l.set(flag, value)
		case !takesValue(flag):
			l.set(flag, "true")
		case len(words) == 0:
			l.err = cmp.Or(l.err, fmt.Errorf("%s needs a value", spelled))
		default:
			l.set(flag, words[0])
			words = words[1:]
		}
	}
}

func (l *commandLine) set(flag cli.Flag, value string) {
	name := flag.Names()[0]
	var err error
	if generic, ok := flag.(*cli.GenericFlag); ok {
		if checked, ok := generic.Value.(*checkedValue); ok {
			_, err = checked.check(value)
		}
	} else if _, notBool := strconv.ParseBool(value); notBool != nil && !takesValue(flag) {
		err = fmt.Errorf("takes no value, but was given %.40q", value)
	}
	if err != nil {
		l.err = cmp.Or(l.err, fmt.Errorf("--%s: %w", name, err))
	}
	l.help = l.help || name == "help"
	l.version = l.version || name == "version"
	l.flags = append(l.flags, "--"+name+"="+value)
}

func flagNamed(flags []cli.Flag, name string) cli.Flag {
	for _, flag := range flags {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}

func takesValue(flag cli.Flag) bool {
	_, isSwitch := flag.(*cli.BoolFlag)
	return !isSwitch
}

func usageError(command *cli.Command, format string, args ...any) error {
	return kv.Invalidf("%w; see '%s --help'", fmt.Errorf(format, args...), command.HelpName)
}
