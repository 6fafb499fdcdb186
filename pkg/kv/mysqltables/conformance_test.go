package mysqltables_test

import (
	"sync/atomic"
	"testing"

	"lvl/internal/mysqltest"
	"lvl/pkg/kv"
	"lvl/pkg/kv/enginetest"
	"lvl/pkg/kv/mysqltables"
)

func TestConformance(t *testing.T) {
	enginetest.Run(t, func(t *testing.T) enginetest.Opener { return opener(t, mysqltest.New(t)) })
}

func TestConformanceOnGalera(t *testing.T) {
	enginetest.Run(t, func(t *testing.T) enginetest.Opener { return opener(t, mysqltest.Cluster(t)...) })
}

// opener opens each handle on the next node.
func opener(t *testing.T, nodes ...mysqltest.Database) enginetest.Opener {
	var opened atomic.Int64
	return func(codec kv.Codec) (kv.Engine, error) {
		node := nodes[int(opened.Add(1))%len(nodes)]
		return mysqltables.Open(t.Context(), node.Address(), mysqltables.Options{Create: true, Codec: codec, Warn: failOnWarning(t)})
	}
}

func failOnWarning(t testing.TB) func(error) {
	return func(err error) { t.Errorf("warning: %v", err) }
}
