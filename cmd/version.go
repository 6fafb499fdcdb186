package cmd

import "runtime/debug"

// release is set by the linker: -ldflags "-X lvl/cmd.release=v1.2.3".
var release string

// version is the release, else what Go recorded of the commit that was built.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
