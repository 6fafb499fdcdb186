package enginetest

import (
	"fmt"
	"strconv"

	"lvl/pkg/kv"
)

// lengthCodec stands for a caller's own. It orders sublevels by length, as no built-in codec does.
type lengthCodec struct{}

func (lengthCodec) Name() string { return "length" }

func (lengthCodec) Prefix(sublevel kv.Path) []byte {
	return fmt.Appendf(nil, "%04d%s", len(sublevel), string(sublevel))
}

func (lengthCodec) Split(stored []byte) (kv.Path, []byte, bool) {
	length, err := strconv.ParseUint(string(stored[:min(4, len(stored))]), 10, 16)
	if err != nil || len(stored) < 4+int(length) {
		return kv.Root, nil, false
	}
	return kv.Path(stored[4 : 4+length]), stored[4+length:], true
}

func codecTest(codec kv.Codec) func(*fixture) {
	return func(f *fixture) {
		f.codec = codec
		var want []string
		f.commit(f.open(), func(b *kv.Batch) {
			for _, path := range inStoredOrder(codec, []kv.Path{kv.Root, "a", "a/b", "a b", "ab", "z", "é"}) {
				put(b, path, "k", "v")
				want = append(want, string(path)+":k=v")
			}
		})
		f.lines("keys in the codec's order", f.keys(f.open()), want...)
		f.lines("a and below", f.list(f.snapshot(f.open()), kv.Selection{Sublevel: "a", Recursive: true}), "a:k=v", "a/b:k=v")

		for _, other := range []kv.Codec{kv.Bang, kv.Bytewise, lengthCodec{}} {
			if other != codec {
				_, err := f.opener(other)
				f.fails("opening with codec "+other.Name(), err, kv.ErrInvalid)
			}
		}
		engine, err := f.opener(nil)
		if codec == (lengthCodec{}) {
			f.fails("opening without the caller's codec", err, kv.ErrInvalid)
			return
		}
		f.ok(err)
		equal(f, "the remembered codec", f.over(engine).Traits().Codec, codec)
	}
}
