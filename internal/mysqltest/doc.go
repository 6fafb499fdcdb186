// Package mysqltest gives a test a database of its own on a real server.
package mysqltest
