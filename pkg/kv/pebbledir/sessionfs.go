package pebbledir

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/bits"
	"path/filepath"
	"sync"

	"github.com/cockroachdb/pebble/vfs"
)

// sessionFS puts off Pebble's removals, and guards its reads and writes.
type sessionFS struct {
	unlockedFS
	session *session

	mu       sync.Mutex
	obsolete []string
}

func (s *sessionFS) Create(path string) (vfs.File, error) {
	if err := context.Cause(s.session.failed); err != nil {
		return nil, err
	}
	file, err := s.FS.Create(path)
	if err != nil {
		return nil, err
	}
	return &guardedFile{File: file, session: s.session}, nil
}

func (s *sessionFS) Open(path string, options ...vfs.OpenOption) (vfs.File, error) {
	file, err := s.FS.Open(path, options...)
	if err != nil || !isTable(path) {
		return file, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, cmp.Or(err, file.Close())
	}
	return &guardedFile{File: file, session: s.session, name: filepath.Base(path), size: info.Size()}, nil
}

// A guardedFile keeps a compaction from losing data. When Pebble 1.1.5 cannot
// read the first block of an input, it goes on without it and reports success.
// So every block is verified here, and a failure stops the manifest's next write.
type guardedFile struct {
	vfs.File
	session *session
	name    string
	size    int64
}

func (g *guardedFile) Write(data []byte) (int, error) {
	if err := context.Cause(g.session.failed); err != nil {
		return 0, err
	}
	return g.File.Write(data)
}

func (g *guardedFile) ReadAt(into []byte, offset int64) (int, error) {
	n, err := g.File.ReadAt(into, offset)
	if isFooter := offset+int64(len(into)) >= g.size; isFooter {
		return n, err
	}
	if err == nil && !isWholeBlock(into) {
		err = g.session.damaged(tablesDir+"/"+g.name, fmt.Errorf("the block at byte %d fails its checksum", offset))
	}
	if err != nil {
		g.session.fail(err)
	}
	return n, err
}

// isWholeBlock tests the masked CRC that ends each block of a table.
func isWholeBlock(block []byte) bool {
	const mask = 0xa282ead8
	end := len(block) - 4
	return end > 0 && binary.LittleEndian.Uint32(block[end:]) == bits.RotateLeft32(crc32.Checksum(block[:end], castagnoli()), 17)+mask
}

func (s *sessionFS) Remove(path string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.obsolete = append(s.obsolete, path)
	return nil
}

// removeObsolete carries out the removals so far, and at the end those of Pebble's litter.
func (s *session) removeObsolete(ctx context.Context, closed bool) error {
	s.files.mu.Lock()
	paths := s.files.obsolete
	s.files.obsolete = nil
	s.files.mu.Unlock()
	if closed {
		names, err := s.fs.List(s.path(tablesDir))
		if err != nil {
			return err
		}
		for _, name := range names {
			if isLitter(name) {
				paths = append(paths, s.path(tablesDir, name))
			}
		}
	}
	if len(paths) == 0 {
		return nil
	}
	// Whoever holds the gate now may be opening the tables of an older manifest.
	leave, err := s.enterGate(context.WithoutCancel(ctx), exclusive)
	if err != nil {
		return err
	}
	leave()
	for _, path := range paths {
		if err := s.fs.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
