package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Every later lvl has to read what testdata/format/generate once wrote, and write on.
func TestStoresOfEachFormatStillOpen(t *testing.T) {
	samples, err := filepath.Glob("../testdata/format/v*")
	if err != nil || len(samples) == 0 {
		t.Fatalf("no sample stores: %v", err)
	}
	for _, sample := range samples {
		t.Run(filepath.Base(sample), func(t *testing.T) {
			u := newUser(t, directory)
			u.check(os.CopyFS(u.dir, os.DirFS(sample)))
			u.check(os.Rename(filepath.Join(u.dir, "store"), u.db))
			describe, err := os.ReadFile("../testdata/format/describe")
			u.check(err)
			want, err := os.ReadFile(filepath.Join(sample, "contents"))
			u.check(err)
			for _, upkeep := range []string{"check", "compact"} {
				u.lvl(upkeep)
				if got := u.shell(string(describe)); got != string(want) {
					t.Fatalf("after %s the store holds\n%s\nand not\n%s", upkeep, got, want)
				}
			}
			got := u.shell(`lvl incr count; lvl log drain --format data -- cat
				lvl process --checkpoint checkpoint.json -s users -- sh -c 'echo "$LVL_KEY"'; lvl check`)
			if want := "43\nsecond\n{\"third\":3}\nbob\nada\n"; got != want {
				t.Errorf("going on gives %q, want %q", got, want)
			}
		})
	}
}

func TestTheCurrentFormatHasASample(t *testing.T) {
	u := newUser(t, directory)
	version := strings.TrimSpace(u.shell(`lvl init; sed -n 's/^lvl store, format //p' "$LVL_DB/lvl.format"`))
	if _, err := os.Stat("../testdata/format/v" + version); err != nil {
		t.Errorf("%v; run testdata/format/generate", err)
	}
}
