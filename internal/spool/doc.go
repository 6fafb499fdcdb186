// Package spool holds more records than fit in memory: in the order they came
// ([Log]) or sorted by key ([Sorter]). Its files have no name, so they vanish
// with the process however it ends.
package spool
