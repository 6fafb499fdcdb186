// Package leveldb imports a LevelDB directory, such as one written by Node's
// level and sublevelup, into a store.
//
// The directory is only read: no file in it is made or changed, not even LOCK
// or LOG. Every checksum is verified, and what LevelDB itself would skip as
// damaged is an error here. An import is one commit, so it is whole or absent.
package leveldb
