package e2e

import (
	"path/filepath"
	"testing"
)

// An engine is a kind of store that tests can run on.
type engine struct {
	// name is also the condition that is true in its scripts.
	name string
	// require, if set, skips or fails the test when the engine cannot be had.
	require func(testing.TB)
	// newStore returns a value for $LVL_DB that names a new store, removed when the test ends.
	newStore func(testing.TB) string
}

var directory = engine{name: "dir", newStore: func(t testing.TB) string { return filepath.Join(t.TempDir(), "db") }}

// engines gets the others from init functions in their own files.
var engines = []engine{directory}

// onEachEngine runs test as a subtest for each engine.
func onEachEngine(t *testing.T, test func(*testing.T, engine)) {
	for _, engine := range engines {
		t.Run(engine.name, func(t *testing.T) {
			if engine.require != nil {
				engine.require(t)
			}
			test(t, engine)
		})
	}
}
