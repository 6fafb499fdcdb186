package cmd

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"lvl/pkg/kv"
)

func (c *call) namedLocation() string { return cmp.Or(c.String("db"), os.Getenv("LVL_DB")) }

// location returns the store's directory or URL. A URL may hold a password.
func (c *call) location() (string, error) {
	location := c.namedLocation()
	// The XDG specification says to ignore a relative path.
	if data := os.Getenv("XDG_DATA_HOME"); location == "" && filepath.IsAbs(data) {
		return filepath.Join(data, "lvl"), nil
	}
	if isMistypedURL(location) {
		return "", kv.Invalidf("the store's name looks like a server's address; write mysql://user@host/db, or put ./ before a directory")
	}
	// A crontab, a unit file and --db=~/x all leave the tilde as it is.
	location = cmp.Or(location, "~/.local/share/lvl")
	below, inHome := strings.CutPrefix(location+"/", "~/")
	if !inHome {
		return location, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", kv.Invalidf("cannot find %s: %w; give --db or $LVL_DB a full path", filepath.Clean(location), err)
	}
	return filepath.Join(home, below), nil
}

// isMistypedURL catches the likes of user:password@host/db and mysql:/host/db,
// which would otherwise become a local directory, perhaps named after a password.
func isMistypedURL(location string) bool {
	first, _, _ := strings.Cut(location, "/")
	hasLogin := strings.Contains(first, ":") && strings.Contains(location, "@")
	return !strings.Contains(location, "://") && (hasLogin || strings.HasPrefix(first, "mysql:") || strings.Contains(first, "@tcp("))
}
