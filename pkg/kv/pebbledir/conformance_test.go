package pebbledir_test

import (
	"path/filepath"
	"testing"

	"lvl/pkg/kv"
	"lvl/pkg/kv/enginetest"
	"lvl/pkg/kv/pebbledir"
)

func TestConformance(t *testing.T) {
	enginetest.Run(t, func(t *testing.T) enginetest.Opener {
		dir := filepath.Join(t.TempDir(), "store")
		return func(codec kv.Codec) (kv.Engine, error) {
			return pebbledir.Open(dir, pebbledir.Options{Create: true, Codec: codec, Warn: func(err error) { t.Errorf("warning: %v", err) }})
		}
	})
}
