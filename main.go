// Lvl is a key-value store, change feed and log queue for the shell.
package main

import "lvl/cmd"

func main() { cmd.Main() }
