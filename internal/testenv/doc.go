// Package testenv tells tests which real servers and programs they can use.
// What is missing skips the test on a developer's machine, and fails it in CI.
package testenv
