package e2e

import (
	"testing"

	"lvl/internal/mysqltest"
	"lvl/internal/testenv"
)

var mysql = engine{
	name:     "mysql",
	require:  func(t testing.TB) { testenv.Server(t, "LVL_TEST_MYSQL") },
	newStore: func(t testing.TB) string { return mysqltest.New(t).Address() },
}

func init() { engines = append(engines, mysql) }
