package shellword

import (
	"strings"
	"testing"
	"unicode"
)

func TestSplit(t *testing.T) {
	t.Setenv("HOME", "/h")
	t.Setenv("V", "a b")
	for text, want := range map[string]string{
		``:                           "|",
		`lvl get `:                   "lvl|get|",
		`lvl  a\ b '' "c\"\d" 'e\f`:  `lvl|a b||c"\d|e\f`,
		"lvl a\\\n b\\":              "lvl|a|b",
		`lvl ~/x ~y '~/' x~/`:        "lvl|/h/x|~y|~/|x~/",
		`lvl $V "${V}c" '$V' \$V $`:  "lvl|a b|a bc|$V|$V|$",
		"lvl \"$(id)\" `id` ${V:-x}": "lvl|$(id)|`id`|${V:-x}",
		`lvl <in get 2> log k`:       "lvl|get|k",
		`lvl list >> ou`:             "lvl|list|ou>",
	} {
		line := Split(text, false)
		got := strings.Join(append(line.Words, line.Last), "|")
		if line.InRedirection {
			got += ">"
		}
		if got != want {
			t.Errorf("Split(%q) = %q, want %q", text, got, want)
		}
	}
	if got := Split(`lvl 'it\'s\\ \x`, true).Last; got != `it's\ \x` {
		t.Errorf("fish's single quotes give %q", got)
	}
}

func FuzzContinue(f *testing.F) {
	for _, seed := range []string{"$(touch x) `y` $HOME", `it's "so"!`, `~/\`, "<é>'", `"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Split(text, true)
		if Split(text, false).Words == nil {
			t.Fatal("no program")
		}
		if strings.ContainsFunc(text, unicode.IsControl) {
			return
		}
		for _, start := range []string{`lvl `, `lvl '`, `lvl "`, `lvl \`} {
			typed := start + Split(start, false).Continue(text)
			if line := Split(typed, false); line.Last != text || len(line.Words) != 1 || line.InRedirection {
				t.Errorf("%q reads as %+v, want the word %q", typed, line, text)
			}
		}
	})
}
