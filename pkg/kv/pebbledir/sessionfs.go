package pebbledir

import (
	"context"
	"errors"
	"io/fs"
	"sync"

	"github.com/cockroachdb/pebble/vfs"
)

// sessionFS puts off Pebble's removals, and lets it make no new file once the session has failed.
type sessionFS struct {
	unlockedFS
	failed context.Context

	mu       sync.Mutex
	obsolete []string
}

func (s *sessionFS) Create(path string) (vfs.File, error) {
	if err := context.Cause(s.failed); err != nil {
		return nil, err
	}
	return s.FS.Create(path)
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
