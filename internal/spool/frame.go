package spool

import "encoding/binary"

// Frame appends field to dst behind its length.
func Frame[T ~string | ~[]byte](dst []byte, field T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(field))), field...)
}

// Cut splits off the first field that [Frame] wrote. If data is too short for
// it, both parts are nil, so of several cuts in a row only the last needs a check.
func Cut(data []byte) (field, rest []byte, ok bool) {
	size, n := binary.Uvarint(data)
	if n <= 0 || size > uint64(len(data)-n) {
		return nil, nil, false
	}
	end := n + int(size)
	return data[n:end:end], data[end:], true
}
