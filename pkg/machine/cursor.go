package machine

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"lvl/pkg/kv"
)

// A cursor is a consumer and its checkpoint file, as one run sees them.
type cursor struct {
	store *kv.Store
	file  checkpointFile
	name  string
	state state
	// stored is the consumer's record as last read or written, and nil for a new
	// one. Each save depends on it, as a claim on a remote store can be lost.
	stored []byte
	// changed says that the record lacks something about this run; stale, that the file lacks the record's position.
	changed, stale bool
}

// claimName stands for the file, which is replaced too often to be locked itself.
func (f checkpointFile) claimName() string {
	host, _ := os.Hostname()
	hash := sha256.Sum256([]byte(host + "\x00" + f.path))
	return fmt.Sprintf("checkpoint/%x", hash[:16])
}

// load finds the consumer that the file names, or makes up a new one. It writes nothing.
func (m *Machine) load(ctx context.Context, file checkpointFile, saved *checkpoint) (*cursor, error) {
	c := &cursor{store: m.store, file: file}
	source, wanted := m.options.Source, filterOf(*m.options.Selection)
	var err error
	switch {
	case saved != nil && saved.source != source.Name():
		return nil, file.refuse("is for another source, not %s", source.Name())
	case saved != nil && saved.Consumer != "":
		err = c.resume(ctx, saved, wanted)
	default:
		since := m.options.Since
		if saved != nil {
			since = seqText(saved.Since)
		}
		var start Position
		if start, err = source.Start(ctx, since); saved != nil && errors.Is(err, kv.ErrInvalid) {
			err = file.refuse("cannot be used: %v", err)
		}
		c.name, c.state = newName(file.path), state{Source: source.Name(), Filter: wanted, Since: start.Since, Detail: start.Detail}
	}
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	startsOld := m.options.Old && !c.state.KeepsOld
	if startsOld && c.stored != nil {
		m.options.Warn(fmt.Errorf("consumer %s has kept no old values so far, so each key's next change has none; delete %s to start over", c.name, file.name))
	}
	c.changed = startsOld || c.state.Host != host || string(c.state.Checkpoint) != file.path
	c.state.Host, c.state.Checkpoint, c.state.KeepsOld = host, []byte(file.path), c.state.KeepsOld || startsOld
	return c, nil
}

func (c *cursor) resume(ctx context.Context, saved *checkpoint, wanted filter) error {
	value, err := c.store.Get(ctx, kv.Meta, stateKey(saved.Consumer))
	if errors.Is(err, kv.ErrNotFound) || errors.Is(err, kv.ErrInvalid) {
		return c.file.refuse("is from another store, or its consumer %.80q was removed or is newer than a restored backup", saved.Consumer)
	}
	if err == nil {
		c.name, c.stored = saved.Consumer, value.Bytes
		c.state, err = decodeState(c.name, c.stored)
	}
	if err != nil {
		return err
	}
	ahead := saved.Saves > c.state.Saves
	if saved.source == FeedName {
		inFile, err := feedSeq(saved.Since)
		inStore, storeErr := feedSeq(c.state.Since)
		if err := errors.Join(err, storeErr); err != nil {
			return c.file.refuse("is damaged: %v", err)
		}
		ahead = inFile > inStore
	}
	switch {
	case c.state.Source != saved.source:
		return c.file.refuse("names a consumer of another source")
	case !c.state.Filter.equal(wanted):
		return c.file.refuse("is for another filter: %s, not %s", c.state.Filter, wanted)
	case ahead:
		return c.file.refuse("is ahead of the store (%.24s, against %.24s), as after a restore from a backup", saved.Since, c.state.Since)
	}
	c.stale = !bytes.Equal(saved.Since, c.state.Since)
	return nil
}

// newName is the file's name made safe for a queue and a command line, and a random ending.
func newName(path string) string {
	base := filepath.Base(path)
	base = strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '_' {
			return r
		}
		return '-'
	}, strings.TrimSuffix(base, filepath.Ext(base)))
	return strings.TrimLeft(fmt.Sprintf("%.32s-%s", base, strings.ToLower(rand.Text()[:8])), "-")
}

// seqText returns a seq without the quotes that a JSON string has.
func seqText(seq []byte) string {
	value, _ := kv.ParseJSON(seq)
	return string(value.Bytes)
}

// register stores a new consumer and then its file, in place of any consumer whose file this was.
func (c *cursor) register(ctx context.Context) error {
	var replaced []string
	err := c.store.Read(ctx, func(snapshot *kv.Snapshot) error {
		return eachState(snapshot, func(name string, other state) error {
			if other.Host == c.state.Host && bytes.Equal(other.Checkpoint, c.state.Checkpoint) {
				replaced = append(replaced, name)
			}
			return nil
		})
	})
	if err == nil {
		err = c.save(ctx, c.store.NewBatch(), Position{})
	}
	if err != nil {
		return err
	}
	if err := c.file.create(c.checkpoint()); err != nil {
		return errors.Join(err, c.store.Update(ctx, func(batch *kv.Batch) error { return forget(batch, c.name) }))
	}
	c.stale = false
	for _, name := range replaced {
		if err := Remove(ctx, c.store, name); err != nil && !errors.Is(err, ErrRunning) && !errors.Is(err, kv.ErrNotFound) {
			return err
		}
	}
	return nil
}

// errOvertaken means that the consumer's record is not as this run left it.
var errOvertaken = errors.New("was moved or removed by another process; nothing was applied twice")

// save commits the batch together with the position.
func (c *cursor) save(ctx context.Context, batch *kv.Batch, position Position) error {
	defer batch.Close()
	next := c.state
	if next.Saves++; len(position.Since) > 0 {
		next.Since, next.Detail = position.Since, position.Detail
	}
	stored, err := json.Marshal(next)
	if err != nil {
		return err
	}
	key, pin := stateKey(c.name), batch.MovePin
	if c.stored == nil {
		pin = batch.Pin
	}
	// Errors stick to the batch.
	_ = batch.IfUnchanged(kv.Meta, key, kv.Text(c.stored), c.stored != nil)
	_ = batch.Put(kv.Meta, key, kv.Text(stored))
	if seq, err := feedSeq(next.Since); next.Source == FeedName && err == nil {
		_ = pin(c.name, seq)
	}
	if _, err = c.store.Commit(ctx, batch); errors.Is(err, kv.ErrCondition) {
		if now, _ := c.store.Get(ctx, kv.Meta, key); !bytes.Equal(now.Bytes, c.stored) {
			return fmt.Errorf("consumer %s %w", c.name, errOvertaken)
		}
	}
	if err == nil {
		c.state, c.stored, c.stale = next, stored, true
	}
	return err
}

func (c *cursor) checkpoint() checkpoint {
	saved := checkpoint{source: c.state.Source, Since: c.state.Since, Consumer: c.name}
	if saved.source != FeedName {
		saved.Saves = c.state.Saves
	}
	return saved
}
