package kv

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"
	"time"
)

func TestGuess(t *testing.T) {
	for isJSON, inputs := range map[bool][]string{
		true: {`{}`, `[]`, `{"b":1, "a":1.10}`, `{"a":1,"a":2}`, " [1]\n", `true`, `false`, `null`,
			`0`, `-1`, `27`, `1.5`, `0.1`, `1e+21`, `1e-7`, `9007199254740992`, `-0.0000012345678901234567`},
		false: {``, `hello`, `"quoted"`, `007`, `1.10`, `1.0`, `1234567e89`, `1e3`, `+1`, `.5`, `1.`, `0x10`, `1_000`, `1e999`,
			`9007199254740993`, `NaN`, `Infinity`, `-`, ` 1`, "1\n", "true\n", `True`, `nul`, `trueish`,
			`{`, `{"a"}`, `[1,]`, `{}{}`, `[1] x`, "[\"\xff\"]", "\ufeff{}"},
	} {
		for _, input := range inputs {
			if got := Guess([]byte(input)); got.JSON != isJSON || string(got.Bytes) != input {
				t.Errorf("%q became %q, with JSON %v", input, got.Bytes, got.JSON)
			}
		}
	}
}

func TestParseJSON(t *testing.T) {
	for _, c := range []struct {
		input, want string
		isJSON      bool
	}{
		{`1.10`, `1.10`, true}, {`1234567e89`, `1234567e89`, true}, {`{"b":1, "a":2}`, `{"b":1, "a":2}`, true}, {"null\n", "null\n", true},
		{`"27"`, `27`, false}, {`""`, ``, false}, {` "a\n\u00e9\ud83d\ude00" `, "a\né😀", false},
	} {
		if got, err := ParseJSON([]byte(c.input)); err != nil || string(got.Bytes) != c.want || got.JSON != c.isJSON {
			t.Errorf("%q became %q, with JSON %v: %v", c.input, got.Bytes, got.JSON, err)
		}
	}
	for _, input := range []string{``, ` `, `hello`, `007`, `1 2`, `{"a":`, `"\ud83d"`, "\"\xff\""} {
		if _, err := ParseJSON([]byte(input)); !errors.Is(err, ErrInvalid) {
			t.Errorf("%q: %v", input, err)
		}
	}
}

// The standard library's decoder is the second opinion.
func FuzzTyping(f *testing.F) {
	for _, seed := range []string{`{"a":[1,null]}`, `1.5`, `007`, `"a\u0000"`, `true`, `-0`, `{`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		guessed := Guess(input)
		parsed, err := ParseJSON(input)
		if !bytes.Equal(guessed.Bytes, input) || guessed.JSON && !parsed.JSON {
			t.Fatalf("guessed %+v, and parsed %+v: %v", guessed, parsed, err)
		}
		var text string
		switch {
		case err != nil:
			if !errors.Is(err, ErrInvalid) || bytes.Contains([]byte(err.Error()), []byte("%!w")) {
				t.Fatalf("refused with %v", err)
			}
		case parsed.JSON:
			if !json.Valid(input) || !bytes.Equal(parsed.Bytes, input) || bytes.TrimSpace(input)[0] == '"' {
				t.Fatalf("took %q for JSON", parsed.Bytes)
			}
		case json.Unmarshal(input, &text) != nil || text != string(parsed.Bytes):
			t.Fatalf("unquoted to %q, want %q", parsed.Bytes, text)
		}
	})
}

func TestStoredValues(t *testing.T) {
	for stored, value := range map[string]Value{
		"\x00":                                  {},
		"\x00text":                              Text([]byte("text")),
		"\x0127":                                {Bytes: []byte("27"), JSON: true},
		"\x02\x00\x00\x00\x00\x00\x00\x01\x02x": {Bytes: []byte("x"), Expires: time.UnixMicro(0x102)},
		"\x03\x00\x00\x00\x00\x00\x00\x01\x021": {Bytes: []byte("1"), JSON: true, Expires: time.UnixMicro(0x102)},
	} {
		got, err := DecodeValue([]byte(stored))
		if err != nil || !sameValue(got, value) || string(AppendValue(nil, value)) != stored {
			t.Errorf("%q is %+v (%v), and %+v is %q", stored, got, err, value, AppendValue(nil, value))
		}
	}
	for _, stored := range []string{"", "\x04", "\x80text", "\x02short", "\x0612345678"} {
		if _, err := DecodeValue([]byte(stored)); !errors.Is(err, ErrDamaged) {
			t.Errorf("%q: %v", stored, err)
		}
	}
}

func sameValue(a, b Value) bool {
	return bytes.Equal(a.Bytes, b.Bytes) && a.JSON == b.JSON && a.Expires.Equal(b.Expires)
}

func FuzzDecodeValue(f *testing.F) {
	f.Add([]byte("\x0127"))
	f.Add([]byte("\x0312345678[]"))
	f.Fuzz(func(t *testing.T, stored []byte) {
		value, err := DecodeValue(stored)
		if err != nil {
			if !errors.Is(err, ErrDamaged) {
				t.Fatal(err)
			}
		} else if again, err := DecodeValue(AppendValue(nil, value)); err != nil || !sameValue(again, value) || !bytes.HasSuffix(stored, value.Bytes) {
			t.Fatalf("%+v came back as %+v: %v", value, again, err)
		}
	})
}
