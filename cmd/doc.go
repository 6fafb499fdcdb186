// Package cmd is lvl's command line: flags in, text out.
//
// A command is one file and one line in commands.go. It declares its flags with
// the helpers in flags.go, and its action gets a call (call.go), which opens the
// store, reads stdin and prints. An action returns errors and never exits:
// exit.go picks the status, and message.go words what goes to stderr.
// put.go is a small example.
package cmd
