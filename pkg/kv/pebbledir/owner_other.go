//go:build !linux

package pebbledir

// lockOwner returns zero: only Linux tells who holds a file lock.
func lockOwner(string) int { return 0 }
