package record_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"lvl/pkg/kv"
	"lvl/pkg/record"
)

func FuzzJSONLosesOnlyWhiteSpace(f *testing.F) {
	for padding := range 17 {
		for _, rest := range []string{`":1}`, `" :1}`, ` ":"a b"}`, `\"": 1}`, `\\":" "}`, "é\":[1,\n2]}", `":""} `} {
			f.Add([]byte(`{"` + strings.Repeat("k", padding) + rest))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var want bytes.Buffer
		if value := kv.Guess(text); value.JSON && json.Compact(&want, text) == nil {
			if got, _ := record.AppendValue(nil, value); !bytes.Equal(got, want.Bytes()) {
				t.Errorf("%q came out as %q", text, got)
			}
		}
	})
}
