package pebbledir_test

import (
	"errors"
	"strings"
	"testing"

	"lvl/pkg/kv"
)

func TestALookupDoesNotWalkOverDeletedKeys(t *testing.T) {
	r := newRig(t)
	for _, deleted := range []bool{false, true} {
		r.mustRun(t, func(store *kv.Store) error {
			return store.Update(background, func(batch *kv.Batch) error {
				for i := range 2000 {
					_ = batch.Apply(kv.Change{Key: noise(i, 1<<10), Deleted: deleted})
				}
				return nil
			})
		})
	}
	reads := 0
	err := r.run(func(op operation) error {
		if op.name == "read" && strings.HasSuffix(op.path, ".sst") {
			reads++
		}
		return nil
	}, func(store *kv.Store) error {
		_, err := store.Get(background, kv.Root, []byte{0})
		return err
	})
	if !errors.Is(err, kv.ErrNotFound) || reads > 60 {
		t.Fatalf("got %v after %d reads of tables, want no such key after a few", err, reads)
	}
}
