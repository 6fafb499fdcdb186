package record_test

import (
	"bytes"
	"strings"
	"testing"

	"lvl/pkg/kv"
	"lvl/pkg/record"
)

func eachShape(b *testing.B, run func(*testing.B, kv.Change)) {
	for name, value := range map[string]string{
		"text": strings.Repeat("0123456789a", 8),
		"json": `{"id":123456,"name":"user 123456","ok":true,"token":"0123456789012345678901234567890123456789"}`,
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			run(b, kv.Change{Key: []byte("user:00123456"), Value: kv.Guess([]byte(value))})
		})
	}
}

func BenchmarkAppend(b *testing.B) {
	eachShape(b, func(b *testing.B, change kv.Change) {
		var line []byte
		for b.Loop() {
			line = record.Append(line[:0], change, record.Extras{})
		}
	})
}

func BenchmarkEach(b *testing.B) {
	eachShape(b, func(b *testing.B, change kv.Change) {
		lines := bytes.Repeat(record.Append(nil, change, record.Extras{}), b.N)
		b.ResetTimer()
		if err := record.Each(bytes.NewReader(lines), record.Options{}, func(*record.Record) error { return nil }); err != nil {
			b.Fatal(err)
		}
	})
}
