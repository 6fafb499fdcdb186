package cmd

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/urfave/cli/v2"

	"lvl/completions"
	"lvl/internal/shellword"
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print the script that has a shell complete lvl's commands, flags and keys",
		ArgsUsage: "bash|zsh|fish",
		Description: describe(`Put the line for your shell in its start-up file. Tab only reads the store.`,
			`eval "$(lvl completion bash)"`,
			`source <(lvl completion zsh)`,
			`lvl completion fish | source`),
		Action: action(1, 1, func(c *call) error {
			script, known := map[string]string{"bash": completions.Bash, "zsh": completions.Zsh, "fish": completions.Fish}[c.args()[0]]
			if !known {
				return c.usagef("no completion for the shell %.40q; there are bash, zsh and fish", c.args()[0])
			}
			return c.out.printf("%s", script)
		}),
	}
}

// completeCommand answers the scripts; package completions describes the exchange.
func completeCommand() *cli.Command {
	return &cli.Command{
		Name:            "__complete",
		ArgsUsage:       "SHELL LINE [WORD]",
		Hidden:          true,
		SkipFlagParsing: true,
		Action:          action(2, 3, runComplete),
	}
}

func runComplete(c *call) error {
	shell := c.args()[0]
	line := shellword.Split(c.args()[1], shell == "fish")
	found := offer{kind: offerFiles}
	if !line.InRedirection {
		found = c.offerFor(line.Words[1:], line.Last)
	}
	_ = c.out.printf("%s\n", found.kind)
	for _, choice := range found.choices {
		rest, matches := strings.CutPrefix(choice.word, line.Last)
		switch {
		case !matches || !canBeTyped(choice.word):
		case shell == "fish" && strings.HasPrefix(rest, "~") && line.Last == "":
			// Fish would insert the tilde unquoted, and so name another key.
		case shell == "bash" && len(c.args()) == 3:
			// Bash replaces WORD, which may be only the end of the last word, and quotes nothing.
			_ = c.out.printf("%s%s\n", c.args()[2], line.Continue(rest))
		case choice.about == "":
			_ = c.out.printf("%s\n", choice.word)
		default:
			_ = c.out.printf("%s\t%s\n", choice.word, choice.about)
		}
	}
	return nil // a failed write shows when c.out is flushed
}

// canBeTyped is false for what a terminal would obey or garble.
func canBeTyped(word string) bool {
	return utf8.ValidString(word) && !strings.ContainsFunc(word, func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Bidi_Control)
	})
}
