package record

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"lvl/pkg/kv"
)

// A member is one of the names that a record may hold.
type member int

const (
	memberType member = iota
	memberKey
	memberValue
	memberSublevel
	memberSeq
	memberOld
	memberExpires
	memberTTL
	memberIfAbsent
	memberIfValue
	memberKeyEncoding
	memberValueEncoding
	memberOldEncoding
	memberIfValueEncoding
	memberCount
)

var memberNames = [memberCount]string{
	"type", "key", "value", "sublevel", "seq", "old", "expires", "ttl", "ifAbsent", "ifValue",
	"keyEncoding", "valueEncoding", "oldEncoding", "ifValueEncoding",
}

func (m member) String() string { return memberNames[m] }

func memberNamed(name []byte) (member, bool) {
	for m := range memberCount {
		if string(name) == memberNames[m] {
			return m, true
		}
	}
	return memberSublevel, string(name) == "prefix"
}

// has reports whether a member is there and not null.
func (p *parser) has(m member) bool { return p.raw[m] != nil && p.raw[m][0] != 'n' }

func (p *parser) isWord(raw []byte, word string) bool {
	text := p.unquote(raw)
	return string(text) == word || strings.EqualFold(string(text), word)
}

// value reads a member that may be in base64. An absent one gives the zero value.
func (p *parser) value(m, encoding member) (kv.Value, error) {
	raw, encoded := p.raw[m], p.has(encoding)
	switch {
	case encoded && !p.isWord(p.raw[encoding], "base64"):
		return kv.Value{}, kv.Invalidf(`%q can only be "base64", not %.40s`, encoding, p.raw[encoding])
	case encoded && (raw == nil || raw[0] != '"'):
		return kv.Value{}, kv.Invalidf("with %q, %q must be a string", encoding, m)
	case raw == nil:
		return kv.Value{}, nil
	case raw[0] != '"':
		return kv.Value{Bytes: raw, JSON: true}, nil
	case !encoded:
		return kv.Text(p.unquote(raw)), nil
	}
	text := p.unquote(raw)
	start := len(p.scratch)
	var err error
	if p.scratch, err = base64.StdEncoding.AppendDecode(p.scratch, text); err != nil {
		return kv.Value{}, kv.Invalidf("%q is not base64: %w", m, err)
	}
	return kv.Text(p.scratch[start:]), nil
}

// unquote returns the text of a string, and any other JSON as it is.
func (p *parser) unquote(raw []byte) []byte {
	switch {
	case raw[0] != '"':
		return raw
	case bytes.IndexByte(raw, '\\') < 0:
		return raw[1 : len(raw)-1]
	}
	start := len(p.scratch)
	p.scratch, _ = jsontext.AppendUnquote(p.scratch, raw) // the decoder has validated it
	return p.scratch[start:]
}

func (p *parser) compact(raw []byte) []byte {
	if findSpace(raw) == len(raw) {
		return raw
	}
	start := len(p.scratch)
	p.scratch = appendCompact(slices.Grow(p.scratch, len(raw)), raw)
	return p.scratch[start:]
}
