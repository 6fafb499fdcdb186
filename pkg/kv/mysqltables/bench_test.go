package mysqltables_test

import (
	"bytes"
	"fmt"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"lvl/internal/mysqltest"
	"lvl/pkg/kv"
)

// BenchmarkCommits measures commits of one 100-byte value each, by writers with a connection each.
func BenchmarkCommits(b *testing.B) {
	server := func(b *testing.B) []mysqltest.Database { return []mysqltest.Database{mysqltest.New(b)} }
	b.Run("server/1-writer", func(b *testing.B) { commits(b, 1, server(b)) })
	b.Run("server/8-writers", func(b *testing.B) { commits(b, 8, server(b)) })
	b.Run("galera/1-writer", func(b *testing.B) { commits(b, 1, mysqltest.Cluster(b)[:1]) })
	b.Run("galera/8-writers-on-1-node", func(b *testing.B) { commits(b, 8, mysqltest.Cluster(b)[:1]) })
	b.Run("galera/8-writers-on-3-nodes", func(b *testing.B) { commits(b, 8, mysqltest.Cluster(b)) })
}

func commits(b *testing.B, writers int, nodes []mysqltest.Database) {
	value := kv.Text(bytes.Repeat([]byte("v"), 100))
	var stores []*kv.Store
	for i := range writers {
		stores = append(stores, open(b, nodes[i%len(nodes)].Address()))
		put(b, stores[i], kv.Root, "warm", "up")
	}
	b.ResetTimer()
	var group errgroup.Group
	var started atomic.Int64
	for _, store := range stores {
		group.Go(func() (err error) {
			for n := started.Add(1); n <= int64(b.N) && err == nil; n = started.Add(1) {
				err = store.Put(b.Context(), kv.Root, fmt.Append(nil, n), value)
			}
			return err
		})
	}
	ok(b, group.Wait())
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "commits/s")
}
