package kv

import (
	"bytes"
	"encoding/hex"
	"errors"
	"strings"
	"testing"
)

func TestParsePath(t *testing.T) {
	longest := strings.Repeat("x", MaxPathLen)
	for text, want := range map[string]Path{
		"": Root, "/": Root, "foo": "foo", "/foo/bar/": "foo/bar", "今天/a b": "今天/a b", "../.": "../.", longest: Path(longest),
	} {
		if got, err := ParsePath(text); err != nil || got != want {
			t.Errorf("%.20q is %.20q: %v", text, got, err)
		}
	}
	for _, text := range []string{"a//b", "a!b", "a/#", string(Meta), "a\x00", "a\nb", "\u009b", "\xff", longest + "x"} {
		if _, err := ParsePath(text); !errors.Is(err, ErrInvalid) {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}

func TestAPathContainsOnlyWhatIsBelowIt(t *testing.T) {
	for other, want := range map[Path]bool{"a": true, "a/b": true, "a/b/c": true, "aa": false, "b/a": false, Root: false} {
		if Path("a").Contains(other) != want || !Root.Contains(other) {
			t.Errorf("%q is misplaced", other)
		}
	}
}

func TestPrefixesAreThoseOfSublevelup(t *testing.T) {
	for path, want := range map[Path][2]string{
		Root:      {"!!", "c2a000"},
		"foo":     {"!foo!", "c2a070666f6f0000"},
		"foo/bar": {"!foo#bar!", "c2a070666f6f00706261720000"},
		"é":       {"!é!", "c2a070c383c2a90000"},
	} {
		if got := [2]string{string(Bang.Prefix(path)), hex.EncodeToString(Bytewise.Prefix(path))}; got != want {
			t.Errorf("%s has %q, want %q", path, got, want)
		}
	}
}

func FuzzPathsRoundTrip(f *testing.F) {
	f.Add("foo/bar", []byte("!key#"))
	f.Add("/", []byte("pfoo\x00\x00"))
	f.Add("今天", []byte("\xff"))
	f.Fuzz(func(t *testing.T, text string, key []byte) {
		path, err := ParsePath(text)
		if err != nil {
			return
		}
		if again, err := ParsePath(path.String()); err != nil || again != path {
			t.Fatalf("%q prints as %q: %v", string(path), path, err)
		}
		for _, codec := range []Codec{Bang, Bytewise} {
			if gotPath, gotKey, ok := codec.Split(append(codec.Prefix(path), key...)); !ok || gotPath != path || !bytes.Equal(gotKey, key) {
				t.Fatalf("%s gives back %q in %q, %v", codec.Name(), gotKey, gotPath, ok)
			}
		}
	})
}

func FuzzSplitTakesOnlyWhatPrefixMakes(f *testing.F) {
	for _, seed := range []string{"!a#b!k", "!a/b!k", "!a##b!", "!a", "\u00a0pfoo\x00\x00k", "\u00a0p\x00\x00", "\u00a0pa/b\x00\x00", "\u00a0p今\x00\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		for _, codec := range []Codec{Bang, Bytewise} {
			if path, key, ok := codec.Split(stored); ok && (path.validate() != nil || !bytes.Equal(append(codec.Prefix(path), key...), stored)) {
				t.Fatalf("%s finds %q in %q", codec.Name(), key, path)
			}
		}
	})
}
