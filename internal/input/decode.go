package input

import (
	"bufio"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode drops a byte order mark, and turns the UTF-16 that one announces into
// UTF-8. Any other input passes unchanged. Nothing is read before the first Read.
func Decode(r io.Reader) io.Reader { return &decoder{source: bufio.NewReader(r)} }

type decoder struct {
	source *bufio.Reader
	text   io.Reader
}

func (d *decoder) Read(p []byte) (int, error) {
	if d.text == nil {
		first, err := d.source.Peek(1)
		if err != nil {
			return 0, err
		}
		// The library waits for three bytes, which would hold back a first line
		// such as "a\n". No mark starts with an ASCII byte.
		d.text = d.source
		if first[0] >= 0x80 {
			d.text = transform.NewReader(d.source, unicode.BOMOverride(transform.Nop))
		}
	}
	return d.text.Read(p)
}
