package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"
)

// scan sorts words into flags and arguments.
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
		case flag == nil && !hasValue && isCluster(flags, word):
			words = slices.Concat([]string{word[:2], "-" + word[2:]}, words)
		case flag == nil && strings.ContainsRune("0123456789.", rune(word[1])):
			l.args = append(l.args, word)
		case flag == nil:
			l.err = cmp.Or(l.err, unknownFlag(l.command, flags, spelled))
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

// isCluster reports whether a word is short flags written together, as in -rs.
// Only the last may take a value. With -h, a value such as -hr would pass for a call for help.
func isCluster(flags []cli.Flag, word string) bool {
	for i := 1; i < len(word); i++ {
		flag := flagNamed(flags, word[i:i+1])
		if flag == nil || word[i] == 'h' || takesValue(flag) && i < len(word)-1 {
			return false
		}
	}
	return true
}

func (l *commandLine) set(flag cli.Flag, value string) {
	name, on := flag.Names()[0], true
	isEarlier := func(given string) bool { return strings.HasPrefix(given, "--"+name+"=") }
	var err error
	switch flag := flag.(type) {
	case *cli.GenericFlag:
		if checked, ok := flag.Value.(*checkedValue); ok {
			_, err = checked.check(value)
		}
	case *cli.StringFlag:
		if slices.ContainsFunc(l.flags, isEarlier) {
			err = errors.New("can be given only once")
		}
	case *cli.BoolFlag:
		if on, err = strconv.ParseBool(value); err != nil {
			err = fmt.Errorf("takes no value, but was given %.40q", value)
		}
		l.flags = slices.DeleteFunc(l.flags, isEarlier)
	}
	if err != nil {
		l.err = cmp.Or(l.err, fmt.Errorf("--%s: %w", name, err))
	}
	if on { // a switch that is turned off counts as not given
		l.help = l.help || name == "help"
		l.version = l.version || name == "version"
		l.flags = append(l.flags, "--"+name+"="+value)
	}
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
