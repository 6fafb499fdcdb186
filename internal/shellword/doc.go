// Package shellword reads a shell command that is still being typed, and quotes
// text to continue it. It expands ~/ and exported variables, and runs nothing.
package shellword
