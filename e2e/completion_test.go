package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lvl/internal/testenv"
)

// An interactive shell, and what to type to have it complete lvl and define
// lvl as a function that shows the arguments that a line would run with.
type interactiveShell struct {
	argv  []string
	setup string
}

const showArguments = `printf '\nran'; printf '[%s]' `

var interactiveShells = []interactiveShell{
	{[]string{"bash", "--norc", "--noprofile", "-i"},
		`eval "$(lvl completion bash)"; lvl() { ` + showArguments + `"$@"; echo; }`},
	{[]string{"zsh", "-f", "-i"},
		`autoload compinit; compinit -uD; source <(lvl completion zsh); lvl() { ` + showArguments + `"$@"; echo; }`},
	{[]string{"fish", "--no-config", "-i"},
		`lvl completion fish | source; function lvl; ` + showArguments + `$argv; echo; end`},
}

// awkwardKeys start with different letters, so that one letter names each.
var awkwardKeys = []string{
	"a$(touch x)", "b`touch x`", "c(touch x)", "d; touch x", `e "it's" \ so!`, "f:g=h@i", "g*?[x]{y,z}", "h今天", "i>x", "j'", `k"`, "l$HOME",
}

func TestTabInRealShells(t *testing.T) {
	for _, shell := range interactiveShells {
		t.Run(shell.argv[0], func(t *testing.T) {
			testenv.Program(t, shell.argv[0])
			t.Parallel()
			u := newUser(t, directory)
			u.env = append(u.env, "LANG=C.UTF-8")
			u.shell(`mkdir folder; touch records.json
				lvl put -s users/admins ada 1; lvl --db other put elsewhere 1; lvl put '$(touch x)' 1
				lvl log add -q shipping 1 >/dev/null
				{ seq -f '{"key":"many:%g","value":1}' 1000 1200; echo '{"key":"many:9","value":1}'; } | lvl batch`)
			lines := [][2]string{
				{"subl\t", "[sublevels]"},
				{"list --rev\t", "[list][--reverse]"},
				{"list --color=ne\t", "[list][--color=never]"},
				{"log dr\t-q sh\t", "[log][drain][-q][shipping]"},
				{"-s users/a\tget \t", "[-s][users/admins][get][ada]"},
				{"get --db ~/other \t", "[get][--db][" + u.dir + "/other][elsewhere]"},
				{"batch rec\t", "[batch][records.json]"},
				{"--db=fol\tx", "[--db=folder/x]"},
				{"get f:g=\t", "[get][f:g=h@i]"},
				{"get e\\ \t", `[get][e "it's" \ so!]`},
				{"get '$(t\t", "[get][$(touch x)]"},
				{"get \\$\t", "[get][$(touch x)]"},
				{"get m\t9", "[get][many:9]"},
				{"log drain -- mkfif\t", "[log][drain][--][mkfifo]"},
				{"--db missing get zz\t", "[--db][missing][get][zz]"},
				{"put new -- zz\t", "[put][new][--][zz]"},
			}
			for _, key := range awkwardKeys {
				u.lvl("put", key, "1")
				for _, quote := range []string{"", "'", `"`} {
					lines = append(lines, [2]string{"get " + quote + key[:1] + "\t", "[get][" + key + "]"})
				}
			}
			// Some characters mean something only at the start of a word.
			for i, key := range []string{"=ls", "#x", "!!", "%1", " x"} {
				u.lvl("put", "-s", fmt.Sprint(i), key, "1")
				lines = append(lines, [2]string{fmt.Sprintf("-s %d get \t", i), fmt.Sprintf("[-s][%d][get][%s]", i, key)})
			}
			u.lvl("put", "-s", "home", "~/x", "1")
			lines = append(lines, [2]string{"-s home get \\~\t", "[-s][home][get][~/x]"})
			before := u.lvl("stat", "--json")

			terminal := u.launch(u.command(shell.argv[0], shell.argv[1:]...), true)
			typeLine(u, terminal, shell.setup+"; lvl ready")
			for _, line := range lines {
				if got := typeLine(u, terminal, "lvl "+line[0]); got != line[1] {
					t.Errorf("lvl %q ran %s, want %s", line[0], got, line[1])
				}
			}
			for _, name := range []string{"x", "missing"} {
				if _, err := os.Stat(filepath.Join(u.dir, name)); err == nil {
					t.Errorf("Tab created %s", name)
				}
			}
			if after := u.lvl("stat", "--json"); after != before {
				t.Errorf("Tab changed the store from %s to %s", before, after)
			}
		})
	}
}

// typeLine types a line and Enter, and returns the arguments that lvl then showed.
func typeLine(u *user, terminal *process, line string) string {
	_, err := io.WriteString(terminal.stdin, line+"\n")
	u.check(err)
	u.check(terminal.stdout.await(`^ran\[`))
	shown := terminal.stdout.String()
	arguments, _, _ := strings.Cut(shown[strings.LastIndex(shown, "\nran[")+len("\nran"):], "\r")
	return arguments
}

func TestCompletionPrintsTheFiles(t *testing.T) {
	for _, shell := range interactiveShells {
		name := shell.argv[0]
		file, err := os.ReadFile(fmt.Sprintf("../completions/lvl.%s", name))
		if printed := newUser(t, directory).lvl("completion", name); err != nil || printed != string(file) {
			t.Errorf("lvl completion %s differs from its file (%v)", name, err)
		}
	}
}
