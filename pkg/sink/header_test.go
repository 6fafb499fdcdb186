package sink

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"lvl/pkg/kv"
)

func headerFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "headers")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return "@" + path
}

func TestHeaderFilesAsSaved(t *testing.T) {
	const clean = "Authorization: Bearer a:b\nX-Team: é\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	check(t, err)
	for _, text := range []string{clean, utf16, "\ufeff" + clean, "# token\r\n\r\n authorization :Bearer a:b \r\nX-TEAM:\té"} {
		got, err := ParseHeaders([]string{headerFile(t, text), "X-Team: 2"})
		if want := (http.Header{"Authorization": {"Bearer a:b"}, "X-Team": {"é", "2"}}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
}

func TestBadHeadersAreNotQuoted(t *testing.T) {
	for spec, want := range map[string]string{
		"secret":                         "header 1: write a header as Name: value",
		"Bearer secret: x":               "name cannot hold",
		"A: secret\r\nB: x":              "line break",
		"content-length: 1":              "follows from the body",
		"@":                              "cannot read",
		headerFile(t, "A: b\n\nsecret"):  "headers line 3",
		headerFile(t, "A: b\rB: secret"): "headers line 1",
		headerFile(t, "\n"):              "holds no header",
		headerFile(t, strings.Repeat("secret", 1<<18)): "over the limit of 1 MiB",
	} {
		_, err := ParseHeaders([]string{spec})
		if !errors.Is(err, kv.ErrInvalid) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", spec, err)
		}
	}
}

func FuzzHeader(f *testing.F) {
	f.Add("A: b")
	f.Add("A: b\r\nC: d")
	f.Fuzz(func(t *testing.T, line string) {
		header := http.Header{}
		if addHeader(header, line) != nil {
			return
		}
		var wire strings.Builder
		check(t, header.Write(&wire))
		for name, values := range header {
			if wire.String() != name+": "+values[0]+"\r\n" {
				t.Errorf("%q is sent as %q", line, &wire)
			}
		}
	})
}
