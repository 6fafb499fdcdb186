package watch

import (
	"flag"
	"strconv"
	"testing"

	"lvl/internal/testenv"
)

// Quick runs repeat the same cases. Long ones draw new ones, as a seed of 0 asks.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", strconv.Itoa(testenv.Scale(1, 0)))
	_ = flag.Set("rapid.checks", strconv.Itoa(testenv.Scale(100, 3000)))
	m.Run()
}
