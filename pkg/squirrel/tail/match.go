package tail

import (
	"cmp"
	"slices"
	"time"
)

// A matcher gives each mark of the previous position to the file that it was made from.
type matcher struct {
	log     *Log
	marks   []mark
	left    []int   // indexes of the marks without a file, newest first
	live    *file   // nil if the log is missing
	rotated []*file // oldest first
	scan    *Scan
}

// run tries the surest evidence first. Logs may start alike, so content alone can mislead.
func (m *matcher) run() error {
	for i := range slices.Backward(m.marks) {
		m.left = append(m.left, i)
	}
	m.pair(m.rotated, func(f *file, k *mark) bool {
		return !k.Live && f.Inode == k.Inode && f.Size == k.Size && f.Modified == k.Modified
	})
	m.pair(m.rotated, func(f *file, k *mark) bool { return f.Inode == k.Inode && k.Offset > 0 && f.holds(k) })
	m.setCopiesAside()
	m.pair(m.rotated, func(f *file, k *mark) bool { return f.Modified == k.Modified && k.Offset > 0 && f.holds(k) })
	m.pair(m.rotated, func(f *file, k *mark) bool { return k.Offset > 0 && f.holds(k) })
	if err := m.findStrays(); err != nil {
		return err
	}
	if m.live != nil {
		m.pair([]*file{m.live}, func(f *file, k *mark) bool { return k.Live && f.holds(k) })
	}
	m.pair(m.rotated, func(f *file, k *mark) bool { return k.Offset == 0 && f.holds(k) })
	m.findShortCopy()
	m.findUnreadable()
	m.findHeld()
	m.accountForRest()
	m.scan.gap = m.findGap()
	return nil
}

// pair gives each mark that is left to the first file without one that fits.
func (m *matcher) pair(files []*file, fits func(*file, *mark) bool) {
	m.left = slices.DeleteFunc(m.left, func(index int) bool {
		k := &m.marks[index]
		at := slices.IndexFunc(files, func(f *file) bool { return !f.known && fits(f, k) })
		if at < 0 {
			return false
		}
		f := files[at]
		f.known, f.rank, f.final = true, index, f.Inode != k.Inode && !f.Live
		if !f.Closed {
			f.Offset, f.First, f.Last, f.Closed = k.Offset, cmp.Or(f.First, k.First), k.Last, k.Closed
		}
		return true
	})
}

func (m *matcher) unknown() []*file {
	return slices.DeleteFunc(slices.Clone(m.rotated), func(f *file) bool { return f.known })
}

// inPlace reports whether the log is the very file that it was, whatever it holds now.
func (m *matcher) inPlace() bool {
	return m.live != nil && !slices.ContainsFunc(m.marks, func(k mark) bool { return k.Live && k.Inode != m.live.Inode })
}

// setCopiesAside ignores copies of the log for as long as the log itself has those lines.
// An older one must be shorter: one of the same size may be a period with the same lines.
func (m *matcher) setCopiesAside() {
	var newer *file
	for _, f := range slices.Backward(m.unknown()) {
		if !m.inPlace() || newer != nil && (f.packing != "" || f.Size >= newer.Size) || !f.copies(m.live) {
			return
		}
		m.rotated, newer = slices.DeleteFunc(m.rotated, func(other *file) bool { return other == f }), f
	}
}

// findStrays looks for files that were renamed to just anything.
func (m *matcher) findStrays() error {
	sought := func(k *mark) bool { return k.Stray || k.Live && !m.inPlace() }
	if !slices.ContainsFunc(m.left, func(index int) bool { return sought(&m.marks[index]) }) {
		return nil
	}
	all, err := m.log.list(m.live, func(_, _ string) (string, bool) { return "", true })
	m.scan.opened = append(m.scan.opened, all...)
	all = slices.DeleteFunc(all, func(f *file) bool {
		return slices.ContainsFunc(m.rotated, func(other *file) bool { return other.Inode == f.Inode })
	})
	m.pair(all, func(f *file, k *mark) bool { return sought(k) && f.Inode == k.Inode && f.holds(k) })
	for _, f := range all {
		if f.known {
			f.Stray, m.rotated = true, append(m.rotated, f)
		}
	}
	return err
}

// findShortCopy handles a copytruncate that copied less than was read, as lines came between its two steps.
func (m *matcher) findShortCopy() {
	unknown := m.unknown()
	m.pair(unknown[:min(len(unknown), 1)], func(f *file, k *mark) bool {
		if !k.Live || !m.inPlace() || !f.open() || k.First == 0 || f.First != k.First || f.Modified > k.Modified+int64(time.Second) {
			return false
		}
		if _, reached := f.before(k.Offset); reached {
			return false
		}
		f.skip()
		f.Closed = true
		return true
	})
}

// findUnreadable goes by the modification time, which compression keeps, for a file that was read to its end.
func (m *matcher) findUnreadable() {
	m.pair(m.rotated, func(f *file, k *mark) bool {
		// Some tools keep whole seconds only, within which the log itself may have grown.
		sameTime := f.Modified == k.Modified || !k.Live && f.Modified == k.Modified-k.Modified%int64(time.Second)
		if f.packing == "" || !sameTime || k.Unread || !f.open() || len(f.head) > 0 {
			return false
		}
		f.Closed = true
		return true
	})
}

// findHeld falls back on the descriptor that a follower kept of a log that is now deleted or far away.
func (m *matcher) findHeld() {
	held, err := m.log.heldFile()
	if err != nil || held == nil || m.live != nil && m.live.Inode == held.Inode {
		return
	}
	m.pair([]*file{held}, func(f *file, k *mark) bool {
		return k.Live && f.Inode == k.Inode && (f.holds(k) || !k.identifies() && len(m.unknown()) == 0)
	})
	if held.known {
		held.final, m.rotated = true, append(m.rotated, held)
	}
}
