// Package enginetest is the conformance suite for a [kv.Engine]. It works
// through [kv.Store], with several handles on one store standing in for
// several processes, and ends every test with [kv.Store.Check].
package enginetest
