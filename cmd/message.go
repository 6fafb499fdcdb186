package cmd

import (
	"fmt"
	"strings"

	"github.com/fatih/color"
)

// The rules for messages:
//
//   - Success is silent. A message goes to stderr, as one line that starts with "lvl: ".
//   - It names the thing (file, line, key), then the cause, then after a semicolon
//     what became of the data or what to do next. No capital, no full stop.
//   - Whatever a message quotes is made safe here: control characters are escaped,
//     and the password in a URL is hidden.
//
// These functions are safe for concurrent use.

// notef tells the user something that is not a fault.
func notef(format string, args ...any) { say(color.Faint, "lvl:", fmt.Sprintf(format, args...)) }

// warnf reports a fault that the command outlives.
func warnf(format string, args ...any) {
	say(color.FgYellow, "lvl: warning:", fmt.Sprintf(format, args...))
}

// warn is warnf as the callback that packages take.
func warn(err error) { warnf("%v", err) }

func reportError(err error) { say(color.FgRed, "lvl:", oneLine(err)) }

// oneLine undoes the line breaks of errors.Join, which also repeats a batch's sticky error.
func oneLine(err error) string {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || !strings.Contains(err.Error(), "\n") {
		return err.Error()
	}
	text := err.Error()
	for _, part := range joined.Unwrap() {
		text = strings.ReplaceAll(text, part.Error()+"\n"+part.Error(), part.Error())
		text = strings.ReplaceAll(text, part.Error()+"\n", part.Error()+"; ")
	}
	return text
}

func say(tint color.Attribute, label, text string) {
	stderr.printLine(tint, label, printable(redact(text)))
}

// redact hides the password of each URL in text. It also works on URLs that do not parse.
func redact(text string) string {
	words := strings.Split(text, " ")
	for i, word := range words {
		scheme, rest, _ := strings.Cut(word, "://")
		colon, at := strings.IndexByte(rest, ':'), strings.LastIndexByte(rest, '@')
		if 0 <= colon && colon < at {
			words[i] = scheme + "://" + rest[:colon] + ":xxxxx" + rest[at:]
		}
	}
	return strings.Join(words, " ")
}
