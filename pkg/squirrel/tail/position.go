package tail

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strings"

	"lvl/pkg/kv"
)

// window is how many bytes a hash covers at most.
const window = 4 << 10

// A mark is what is remembered of one file. Its fields are stored in this order.
type mark struct {
	Offset      int64  // of the first byte not yet taken, after decompression
	First, Last uint32 // hashes of the first line (0 while unfinished) and of the window before Offset

	// As last seen. While all three hold, a rotated file is not opened again.
	Inode          uint64
	Size, Modified int64

	Live   bool // it was at the log's own path
	Stray  bool // its name does not show it to be a rotation
	Unread bool // it had more than was taken
	Closed bool // nothing more will be taken from it
}

// identifies reports whether the mark says anything about its file's content.
func (m *mark) identifies() bool { return m.Offset > 0 || m.First != 0 }

func hash(data []byte) uint32 { return crc32.ChecksumIEEE(data) | 1 }

func firstLineHash(head []byte) uint32 {
	line, _, whole := bytes.Cut(head, []byte("\n"))
	if !whole && len(head) < window {
		return 0
	}
	return hash(line)
}

// A position is how far a log was read.
type position struct {
	marks []mark // oldest file first
	// truncated says that the log has been emptied in place, and so may start with a hole.
	truncated bool
	lost      []string // losses that are yet to be reported
}

type positionHeader struct {
	Marks     uint32
	Truncated bool
}

func (p *position) encode() []byte {
	encoded, _ := binary.Append(nil, binary.LittleEndian, positionHeader{uint32(len(p.marks)), p.truncated}) // both have a fixed size
	encoded, _ = binary.Append(encoded, binary.LittleEndian, p.marks)
	return append(encoded, strings.Join(p.lost, "\x00")...)
}

func decodePosition(encoded []byte) (p position, err error) {
	var header positionHeader
	size, err := binary.Decode(encoded, binary.LittleEndian, &header)
	if err != nil || int64(header.Marks)*int64(binary.Size(mark{})) > int64(len(encoded)-size) {
		return p, fmt.Errorf("%w: a log file's position is cut short", kv.ErrDamaged)
	}
	p = position{marks: make([]mark, header.Marks), truncated: header.Truncated}
	marksSize, err := binary.Decode(encoded[size:], binary.LittleEndian, p.marks)
	if rest := encoded[size+marksSize:]; len(rest) > 0 {
		p.lost = strings.Split(string(rest), "\x00")
	}
	return p, err
}
