// Package completions holds the scripts that "lvl completion" prints.
//
// Each passes the line up to the cursor to "lvl __complete SHELL LINE", which
// answers with one of "words", "files", "dirs" or "programs" on its first line.
// The words follow, one a line: quoted for bash, and for the other shells as
// they are, with a tab before any description.
package completions

import _ "embed" // for the scripts

// The script for each shell.
var (
	//go:embed lvl.bash
	Bash string
	//go:embed lvl.zsh
	Zsh string
	//go:embed lvl.fish
	Fish string
)
