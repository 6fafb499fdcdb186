package record

import (
	"bytes"
	"iter"
)

// The functions in this file take JSON that is known to be valid. They only
// find its edges, which is several times faster than tokenizing it again.

func isSpace(b byte) bool { return b <= ' ' }

// skipString returns the position after the string that opens at start.
func skipString(json []byte, start int) int {
	for at := start + 1; ; {
		n := bytes.IndexByte(json[at:], '"')
		if n < 0 {
			return len(json)
		}
		at += n + 1
		backslashes := 0
		for json[at-2-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at
		}
	}
}

// skipValue returns the position after the member's value that begins at start.
func skipValue(json []byte, start int) int {
	for at, depth := start, 0; ; {
		switch b := json[at]; {
		case b == '"':
			at = skipString(json, at)
			continue
		case depth == 0 && (b == ',' || b == '}' || isSpace(b)):
			return at
		case b == '{' || b == '[':
			depth++
		case b == '}' || b == ']':
			depth--
		}
		at++
	}
}

// members yields the quoted name and the value of each member of an object.
func members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for at := 1; ; {
			for object[at] == ',' || isSpace(object[at]) {
				at++
			}
			if object[at] == '}' {
				return
			}
			name := object[at:skipString(object, at)]
			for at += len(name); object[at] == ':' || isSpace(object[at]); {
				at++
			}
			value := object[at:skipValue(object, at)]
			if at += len(value); !yield(name, value) {
				return
			}
		}
	}
}

// appendCompact appends json without its white space.
func appendCompact(dst, json []byte) []byte {
	start := 0
	for at := 0; at < len(json); {
		switch b := json[at]; {
		case b == '"':
			at = skipString(json, at)
		case isSpace(b):
			dst = append(dst, json[start:at]...)
			at++
			start = at
		default:
			at++
		}
	}
	return append(dst, json[start:]...)
}
