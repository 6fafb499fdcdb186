package tail

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A LostError says that lines are gone for good.
type LostError struct{ losses []string }

func (e *LostError) Error() string { return "lines are lost: " + strings.Join(e.losses, "; ") }

func (s *Scan) lose(format string, args ...any) {
	s.lost = append(s.lost, fmt.Sprintf(format, args...))
}

// accountForRest says what the marks without a file mean for the lines.
func (m *matcher) accountForRest() {
	path := m.log.path
	missed := slices.ContainsFunc(m.unknown(), func(f *file) bool { return f.open() && len(f.head) > 0 })
	for _, index := range m.left {
		switch k := m.marks[index]; {
		case !k.identifies():
		case k.Unread:
			m.scan.lose("%s was truncated or removed with lines unread after byte %d", path, k.Offset)
		case !k.Live:
		case missed:
			m.scan.lose("%s was rotated out of reach, with any lines after byte %d and any rotations that followed", path, k.Offset)
		case m.live == nil:
			m.scan.absent = &k // it may come back
		case !m.inPlace():
			m.scan.doubts = append(m.scan.doubts,
				fmt.Errorf("%s was replaced and the old file is not beside it; any lines after its byte %d were missed", path, k.Offset))
		}
	}
	wasRead := slices.ContainsFunc(m.marks, func(k mark) bool { return k.Live && k.Offset > 0 })
	m.scan.truncated = m.scan.truncated || wasRead && m.inPlace() && !m.live.known
}

// findGap returns the name of a numbered rotation that should lie between what
// was last the log and the rotations since, or "" if none is missing.
func (m *matcher) findGap() string {
	previous := -1
	for _, f := range m.rotated {
		number, err := strconv.Atoi(f.stamp)
		switch {
		case err != nil || !isCount(f.stamp):
		case f.known && m.marks[f.rank].Live:
			previous = number
		case number < previous-1 && !f.known:
			return fmt.Sprintf("%s.%d", m.log.path, previous-1)
		case previous >= 0:
			previous = number
		}
	}
	return ""
}
