package mysqltables

import (
	"bytes"
	"errors"
	"net/url"
	"strings"
	"testing"

	"lvl/pkg/kv"
)

func TestAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"mysql://me@db.example/app":                        "mysql://me@db.example/app tcp db.example:3306 me: app",
		"mysql://me:p%40ss%2F@[::1]:33/my%20app?lease=1m":  "mysql://me@[::1]:33/my%20app tcp [::1]:33 me:p@ss/ my app",
		"mysql://me:p@ss@db.example/app?tls=true":          "mysql://me@db.example/app tcp db.example:3306 me:p@ss app",
		"mysql://me@localhost/app?socket=/run/mysqld.sock": "mysql://me@localhost/app unix /run/mysqld.sock me: app",
	} {
		a, err := parseAddress(text)
		if err != nil {
			t.Fatal(err)
		}
		c := a.config
		if got := strings.Join([]string{a.name, c.Net, c.Addr, c.User + ":" + c.Passwd, c.DBName}, " "); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestBadAddressesAreRefusedWithoutThePassword(t *testing.T) {
	for _, text := range []string{
		"mysql://", "mysql://me:secret@h", "mysql://me:secret@/db", "mysql://h/db", "mysql://me:secret@h/a/b", "mysql://me:secret/db",
		"mysql://me:secret@h:port/db", "mysql://me:secret%@h/db", "mysql://me:secret secret@h/db",
		"mysql://me:12/secret@h/db", "mysql://me:12?secret@h/db", "mysql://me:12#secret@h/db", "mysql://me:a@secret/secret@h/db",
		"mysql://me:secret@tcp(h:3306)/db", "mysql://me@h/db?password=secret", "mysql://me@h/db?secret",
		"mysql://me:secret@h/db?tls=yes", "mysql://me:secret@h/db?tls=true&tls=false", "mysql://me:secret@h/db?tls=",
		"mysql://me:secret@h/db?tls=preferred&tls-ca=ca.pem", "mysql://me:secret@h/db?tls-ca=missing.pem",
		"mysql://me:secret@h/db?tls-ca=address.go", "mysql://me:secret@h/db?tls-key=address.go",
		"mysql://me:secret@h/db?lease=30", "mysql://me:secret@h/db?lease=1ms", "mysql://me:secret@h/db?socket=",
	} {
		if _, err := parseAddress(text); !errors.Is(err, kv.ErrInvalid) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

// However a password is written, it is in neither the error nor the name.
func FuzzPassword(f *testing.F) {
	for _, seed := range []string{"", "@", "/", "1/", "@h/db?", "%", "#", "@h/db?tls-ca="} {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		password := before + "secret" + after
		a, err := parseAddress("mysql://me:" + password + "@host/db")
		if strings.Contains(a.name, "secret") || err != nil && strings.Contains(err.Error(), "secret") {
			t.Fatalf("the name is %q and the error %v", a.name, err)
		}
		a, err = parseAddress("mysql://" + url.UserPassword("me", password).String() + "@host/db")
		if err != nil || a.config.Passwd != password {
			t.Fatalf("an escaped password did not come through: %v", err)
		}
	})
}

func FuzzLiteral(f *testing.F) {
	f.Add([]byte(`a'b\'\\''`))
	f.Fuzz(func(t *testing.T, data []byte) {
		inside := bytes.TrimPrefix(appendLiteral(nil, data), []byte("_binary'"))
		inside = inside[:len(inside)-1]
		if back := strings.NewReplacer(`''`, `'`, `\\`, `\`, `'`, "end", `\`, "escape").Replace(string(inside)); back != string(data) {
			t.Fatalf("%q is read as %q", data, back)
		}
		if len(inside) != literalSize(data) {
			t.Fatalf("%q takes %d bytes, not %d", data, len(inside), literalSize(data))
		}
	})
}
