package squirrel

import (
	"encoding/base64"
	"encoding/binary"
	"math/rand/v2"

	"lvl/pkg/kv"
)

// An ID names a record. It is a random UUID, written as a 22-character slugid.
// The zero ID means none.
type ID [16]byte

// NewID returns a random id whose text never starts with "-".
func NewID() (id ID) {
	// The runtime's generator is ChaCha8, seeded by the system, and costs no system call.
	binary.LittleEndian.PutUint64(id[:8], rand.Uint64())
	binary.LittleEndian.PutUint64(id[8:], rand.Uint64())
	id[0] &= 0x7f
	id[6] = id[6]&0x0f | 0x40 // version 4
	id[8] = id[8]&0x3f | 0x80 // variant 1
	return id
}

// ParseID is the inverse of [ID.String].
func ParseID(text string) (ID, error) {
	var id ID
	decoded, _ := base64.RawURLEncoding.DecodeString(text) // any fault fails the round trip
	copy(id[:], decoded)
	if id.IsZero() || id.String() != text {
		return ID{}, kv.Invalidf("%.40q is not a record's id, which has 22 characters, like U_sWAEJnR4epXu-TK0FCYA", text)
	}
	return id, nil
}

// IsZero reports whether id names no record.
func (id ID) IsZero() bool { return id == ID{} }

// Append appends the id's text to dst.
func (id ID) Append(dst []byte) []byte { return base64.RawURLEncoding.AppendEncode(dst, id[:]) }

func (id ID) String() string { return string(id.Append(nil)) }
