package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lvl/cmd"
	"lvl/internal/testenv"
)

func TestGoInstallFromAClone(t *testing.T) {
	testenv.Program(t, "git")
	t.Parallel()
	source, err := filepath.Abs("..")
	u := newUser(t, directory)
	u.check(err)
	u.env = append(os.Environ(), "SOURCE="+source, "LVL_DB="+u.db, "GOBIN="+u.dir+"/bin", "GOFLAGS=-buildvcs=auto",
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	// The origin holds the working tree, so that what is not yet committed is tested too.
	got := u.shell(`exec 2>&1
		git init -q origin && cd origin
		git --work-tree="$SOURCE" add --all
		git -c user.name=test -c user.email=test@localhost commit -qm Release
		git tag v1.2.3
		cd .. && git clone -q "file://$PWD/origin" clone && cd clone
		go install .
		cd .. && rm -rf origin clone
		bin/lvl --version && bin/lvl put greeting hello && bin/lvl get greeting`)
	if want := "lvl v1.2.3\nhello"; !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Every line of every command's help is on the page as man shows it.
func TestManPageHoldsTheHelp(t *testing.T) {
	testenv.Program(t, "groff")
	u := newUser(t, directory)
	shown := u.must(cmd.Manual("v1.2.3", time.Unix(0, 0)), "groff", "-man", "-ww", "-k", "-Tutf8", "-rLL=1000n", "-P-cbou")
	shown = strings.Join(strings.Fields(shown), " ")
	for pending := []string{""}; len(pending) > 0; pending = pending[1:] {
		help := u.lvl(strings.Fields(pending[0] + " --help")...)
		_, help, _ = strings.Cut(help, "\nUsage: ")
		heading := ""
		for line := range strings.Lines(help) {
			words := strings.Fields(line)
			switch {
			case len(words) == 0:
				heading = ""
			case line == "Commands:\n" || strings.HasPrefix(line, "Flags") && strings.HasSuffix(line, ":\n"):
				heading = words[0]
			case heading == "Commands:":
				pending = append(pending, pending[0]+" "+words[0])
			case !strings.Contains(shown, strings.Join(words, " ")):
				t.Errorf("the man page lacks this line of lvl%s --help: %s", pending[0], line)
			}
		}
	}
}
