package cmd

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"lvl/internal/input"
	"lvl/pkg/kv"
	"lvl/pkg/kv/pebbledir"
)

// In these helpers, names is "limit" or "queue q", and a `WORD` in the usage
// names the value in help. Read a flag with the call's Bool, String,
// StringSlice, Int, Uint64, Duration and IsSet.

func boolFlag(names, usage string) cli.Flag {
	all := strings.Fields(names)
	return &cli.BoolFlag{Name: all[0], Aliases: all[1:], Usage: usage, DisableDefaultText: true}
}

func stringFlag(names, usage string) cli.Flag {
	all := strings.Fields(names)
	return &cli.StringFlag{Name: all[0], Aliases: all[1:], Usage: usage}
}

// nameFlag refuses an empty value, which is most often a variable that was not set.
func nameFlag(names, usage string) cli.Flag {
	return checkedFlag(names, "", usage, func(text string) (string, error) {
		if text == "" {
			return "", errors.New("the value is empty")
		}
		return text, nil
	})
}

// listFlag may be given several times. Its values are kept as typed.
func listFlag(names, usage string) cli.Flag {
	all := strings.Fields(names)
	return &cli.StringSliceFlag{Name: all[0], Aliases: all[1:], Usage: usage, KeepSpace: true}
}

// numberFlag takes a decimal number, least or more. A preset of 0 is not shown in help.
func numberFlag(names string, preset, least int64, usage string) cli.Flag {
	return checkedFlag(names, unlessZero(preset), usage, func(text string) (string, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < least {
			return "", fmt.Errorf("%.40q is not a whole number of %d or more", text, least)
		}
		return strconv.FormatInt(n, 10), nil
	})
}

// durationFlag takes what [input.Duration] does. A preset of 0 is not shown in help.
func durationFlag(names string, preset time.Duration, usage string) cli.Flag {
	flag := checkedFlag(names, unlessZero(preset), usage, func(text string) (string, error) {
		length, err := input.Duration(text)
		return length.String(), err
	})
	if preset != 0 {
		flag.DefaultText = durationText(preset)
	}
	return flag
}

// choiceFlag takes one of the choices. The first is the preset.
func choiceFlag(names, usage string, choices ...string) cli.Flag {
	flag := checkedFlag(names, choices[0], usage, func(text string) (string, error) {
		if !slices.Contains(choices, text) {
			return "", fmt.Errorf("%.40q is not one of %s", text, strings.Join(choices, ", "))
		}
		return text, nil
	})
	flag.Value.(*checkedValue).choices = choices
	return flag
}

// checkedFlag takes what check accepts, and holds the form that check returns.
func checkedFlag(names, preset, usage string, check func(string) (string, error)) *cli.GenericFlag {
	all := strings.Fields(names)
	return &cli.GenericFlag{Name: all[0], Aliases: all[1:], Usage: usage, Value: &checkedValue{text: preset, check: check}}
}

type checkedValue struct {
	text    string
	check   func(string) (string, error)
	choices []string // of a choiceFlag
}

func (v *checkedValue) String() string { return v.text }

func (v *checkedValue) Set(text string) (err error) {
	v.text, err = v.check(text)
	return err
}

func unlessZero[T int64 | time.Duration](preset T) string {
	if preset == 0 {
		return ""
	}
	return fmt.Sprint(preset)
}

func globalFlags() []cli.Flag {
	return []cli.Flag{
		nameFlag("db", "the store: a `DIR` or mysql://user@host/db (default: $LVL_DB, else ~/.local/share/lvl)"),
		checkedFlag("sublevel s", "", "work in the sublevel `PATH`, such as foo/bar (default: /, the root)",
			func(text string) (string, error) {
				path, err := kv.ParsePath(text)
				return string(path), err
			}),
		choiceFlag("color", "`WHEN` to colour: auto, always or never", "auto", "always", "never"),
		durationFlag("lock-timeout", pebbledir.DefaultLockTimeout, "give up after waiting `D` for a process that is stuck holding the store"),
		boolFlag("help h", "show help"),
		boolFlag("version", "print lvl's version"),
	}
}

// sublevel returns --sublevel.
func (c *call) sublevel() kv.Path { return kv.Path(c.String("sublevel")) }

func recursiveFlag() cli.Flag { return boolFlag("recursive r", "include the sublevels below") }

// selection returns the keys of a range under --sublevel and --recursive.
func (c *call) selection(keys kv.Range) kv.Selection {
	return kv.Selection{Sublevel: c.sublevel(), Recursive: c.Bool("recursive"), Range: keys}
}

func typingFlags() []cli.Flag {
	return []cli.Flag{boolFlag("json", "insist that the value is JSON"), boolFlag("text", "take the value as a string, whatever it looks like")}
}

// typing returns how the typingFlags turn input into a value.
func (c *call) typing() (func([]byte) (kv.Value, error), error) {
	if c.Bool("json") {
		return kv.ParseJSON, c.atMostOne("json", "text")
	}
	read := kv.Guess
	if c.Bool("text") {
		read = kv.Text
	}
	return func(data []byte) (kv.Value, error) { return read(data), nil }, nil
}

// atMostOne refuses flags that exclude each other.
func (c *call) atMostOne(names ...string) error {
	given := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !c.IsSet(name) })
	if len(given) > 1 {
		return c.usagef("--%s and --%s cannot be used together", given[0], given[1])
	}
	return nil
}
