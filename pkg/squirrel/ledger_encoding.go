package squirrel

import (
	"encoding/binary"
	"slices"
)

// encode writes varints: next, latest and the number of kept spans, then four for each span.
func (l *ledger) encode() []byte {
	encoded := appendNumbers(nil, l.next, l.latest, uint64(len(l.kept)))
	for _, s := range slices.Concat(l.kept, l.rewound) {
		encoded = appendNumbers(encoded, s.after, s.through, s.drained, s.bytes)
	}
	return encoded
}

func appendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, number := range numbers {
		dst = binary.AppendUvarint(dst, number)
	}
	return dst
}

// decode reports whether encoded is a ledger, with its spans in order.
func (l *ledger) decode(encoded []byte) bool {
	var numbers []uint64
	for len(encoded) > 0 {
		number, size := binary.Uvarint(encoded)
		if size <= 0 {
			return false
		}
		numbers, encoded = append(numbers, number), encoded[size:]
	}
	if len(numbers)%4 != 3 || numbers[2] > uint64(len(numbers)/4) {
		return false
	}
	var spans []span
	var reached uint64
	for n := range slices.Chunk(numbers[3:], 4) {
		if n[0] < reached || n[1] <= n[0] {
			return false
		}
		spans, reached = append(spans, span{after: n[0], through: n[1], drained: n[2], bytes: n[3]}), n[1]
	}
	*l = ledger{next: numbers[0], latest: numbers[1], kept: slices.Clip(spans[:numbers[2]]), rewound: spans[numbers[2]:]}
	return reached <= l.next
}
