package cmd

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"lvl/pkg/kv"
)

func FuzzParseLine(f *testing.F) {
	for _, seed := range []string{"put k -1", "-s a list -0 --limit=3", "help log", "get -- --x", "--db", "- = --=", "--count 1 watch list"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		words := strings.Split(text, " ")
		if _, err := parseLine(rootCommand(), words); err != nil && !errors.Is(err, kv.ErrInvalid) {
			t.Errorf("%v is not a usage error", err)
		}
		line, err := parseLine(rootCommand(), append([]string{"del", "--"}, words...))
		if err != nil || line.command.Name != "del" || !slices.Equal(line.args, words) {
			t.Errorf("after --, %q became %+v, %v", words, line, err)
		}
	})
}

func TestMessagesHidePasswords(t *testing.T) {
	for text, want := range map[string]string{
		`open "mysql://me:p@ss/w:rd@host:3306/db": no`: `open "mysql://me:xxxxx@host:3306/db": no`,
		`http://host:5984/db and mysql://me@host:1/db`: `http://host:5984/db and mysql://me@host:1/db`,
		`key "user:a@b"`: `key "user:a@b"`,
	} {
		if got := redact(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
