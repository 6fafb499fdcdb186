package tail

import (
	"slices"
	"strings"
	"testing"
)

func TestWhichNamesAreRotationsAndInWhatOrder(t *testing.T) {
	for _, oldestFirst := range []string{
		"app.log.10.gz app.log.9.zst app.log.1 app.log.0",
		"app.log-20231231.gz app.log-20240101 app.log-20240102-1704153600",
		"app.log.2024-01-31_9 app.log.2024-01-31_10 app.log.2024-02-01_0",
		"app-2024-01-31T09-00-00.000.log.gz app-2024-01-31T10-00-00.000.log",
		"app.log.old",
	} {
		previous := ""
		for name := range strings.FieldsSeq(oldestFirst) {
			stamp, ok := stampOf("app.log", name)
			if !ok || previous != "" && (byAge(previous, stamp) >= 0 || byAge(stamp, previous) <= 0) {
				t.Errorf("%s: stamp %q after %q", name, stamp, previous)
			}
			previous = stamp
		}
	}
	for name := range strings.FieldsSeq("app.log app.log.gz app.log. app.log.err app.log.lock app.log2 app.log-2 app-1.log app.1.log app2.log.1 app.log.err.1") {
		if _, ok := stampOf("app.log", name); ok {
			t.Errorf("%s counts as a rotation", name)
		}
	}
}

func FuzzStamp(f *testing.F) {
	f.Add("app.log", "app.log.1.gz")
	f.Add(".log", "-20240101.log")
	f.Fuzz(func(t *testing.T, base, name string) {
		if stamp, ok := stampOf(base, name); ok && (name == base || !strings.Contains(name, stamp) || byAge(stamp, stamp) != 0) {
			t.Fatalf("stamp %q", stamp)
		}
	})
}

func FuzzPosition(f *testing.F) {
	f.Add((&position{marks: []mark{{Offset: 5, Live: true}}, lost: []string{"a", "b"}}).encode())
	f.Fuzz(func(t *testing.T, encoded []byte) {
		decoded, err := decodePosition(encoded)
		if err != nil {
			return
		}
		again, err := decodePosition(decoded.encode())
		if err != nil || !slices.Equal(again.marks, decoded.marks) || !slices.Equal(again.lost, decoded.lost) {
			t.Fatalf("%+v came back as %+v: %v", decoded, again, err)
		}
	})
}
