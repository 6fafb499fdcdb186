package tail

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// packing returns the extension that marks a name as compressed, or "".
func packing(name string) string {
	switch extension := filepath.Ext(name); extension {
	case ".gz", ".bz2", ".zst", ".xz", ".lz4", ".lz", ".lzma", ".lzo", ".zip", ".Z":
		return extension
	}
	return ""
}

// stampOf returns the number or date that makes name a rotation of the log
// named base: app.log.1, app.log-20240131, app.log.old or app-2024-01-31.log.
func stampOf(base, name string) (stamp string, ok bool) {
	name = strings.TrimSuffix(name, packing(name))
	if stamp, ok := strings.CutPrefix(name, base+"."); ok && (stamp == "old" || isCount(stamp)) {
		return stamp, true
	}
	// Elsewhere only a date counts: worker-1.log is more likely another log than a rotation of worker.log.
	for _, end := range []string{"", filepath.Ext(base)} {
		rest, starts := strings.CutPrefix(name, strings.TrimSuffix(base, end))
		if rest, ends := strings.CutSuffix(rest, end); starts && ends && strings.IndexAny(rest, ".-_") == 0 && isDate(rest) {
			return rest[1:], true
		}
	}
	return "", false
}

const digits = "0123456789"

func isCount(stamp string) bool {
	return stamp != "" && len(stamp) < 6 && strings.Trim(stamp, digits) == ""
}

func isDate(stamp string) bool {
	numbers := strings.FieldsFunc(stamp, func(r rune) bool { return strings.ContainsRune(".-_:TZ", r) })
	joined := strings.Join(numbers, "")
	return len(joined) >= 6 && strings.Trim(joined, digits) == ""
}

// byAge orders stamps oldest first: counts fall, then dates rise.
func byAge(a, b string) int {
	switch {
	case isCount(a) && isCount(b):
		return -byNumber(a, b)
	case isCount(a):
		return -1
	case isCount(b):
		return 1
	}
	notDigit := func(r rune) bool { return !strings.ContainsRune(digits, r) }
	return slices.CompareFunc(strings.FieldsFunc(a, notDigit), strings.FieldsFunc(b, notDigit), byNumber)
}

func byNumber(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

// places returns each path that the log's rotations are named after.
func (l *Log) places() []string {
	places := []string{l.path}
	if target, err := filepath.EvalSymlinks(l.path); err == nil && target != l.path {
		places = append(places, target)
	}
	if l.options.RotatedDir != "" {
		places = append(places, filepath.Join(l.options.RotatedDir, filepath.Base(l.path)))
	}
	return places
}

// list returns the regular files around the log that stamp accepts, oldest
// first, each once however many names it has. Live, which may be nil, is left out.
func (l *Log) list(live *file, stamp func(base, name string) (string, bool)) ([]*file, error) {
	var files []*file
	seen := map[uint64]bool{}
	if live != nil {
		seen[live.Inode] = true
	}
	for _, place := range l.places() {
		dir, base := filepath.Split(place)
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		exists := func(name string) bool {
			_, found := slices.BinarySearchFunc(entries, name, func(entry fs.DirEntry, name string) int { return cmp.Compare(entry.Name(), name) })
			return found
		}
		for _, entry := range entries {
			stamp, ok := stamp(base, entry.Name())
			packing := packing(entry.Name())
			// While its original exists, a compressed file may be unfinished.
			if !ok || !entry.Type().IsRegular() || packing != "" && exists(strings.TrimSuffix(entry.Name(), packing)) {
				continue
			}
			info, err := entry.Info()
			if errors.Is(err, fs.ErrNotExist) {
				return nil, ErrMoved
			} else if err != nil {
				return nil, err
			}
			found := newFile(dir+entry.Name(), info)
			found.stamp, found.packing = stamp, packing
			if !seen[found.Inode] {
				files, seen[found.Inode] = append(files, found), true
			}
		}
	}
	slices.SortStableFunc(files, func(a, b *file) int { return byAge(a.stamp, b.stamp) })
	return files, nil
}
