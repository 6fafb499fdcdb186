package kv

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"time"

	"lvl/internal/spool"
)

// Each expiry has a timer in Meta: "expiry/", the time, and a hash that keeps
// the key short. Its value names the key. A rewrite leaves the timer behind,
// and the sweep then finds that it no longer matches.
const timerPrefix = "expiry/"

// sweepLimit is the most timers that one sweep handles, so that no write waits long for it.
const sweepLimit = 5000

func (b *Batch) scheduleExpiry(sublevel Path, key []byte, at time.Time) {
	target := append(spool.Frame(nil, sublevel), key...)
	hash := sha256.Sum256(target)
	timer := binary.BigEndian.AppendUint64([]byte(timerPrefix), uint64(max(at.UnixMicro(), 0)))
	_ = b.Put(Meta, append(timer, hash[:16]...), Text(target)) // an error sticks to the batch
	b.edit(Feed).wakeBy(at)
	b.timers++
}

// sweep deletes expired keys and sets the alarm for the next. It reports whether more are due.
func (s *Store) sweep(ctx context.Context) (more bool, err error) {
	err = s.transact(ctx, s.commit, func(snapshot *Snapshot, batch *Batch) error {
		swept := 0
		more = false
		for timer, err := range snapshot.view.Scan(Meta, Prefixed([]byte(timerPrefix)), false) {
			if err != nil {
				return err
			}
			sublevel, key, ok := spool.Cut(timer.Value.Bytes)
			stamp := bytes.TrimPrefix(timer.Key, []byte(timerPrefix))
			if !ok || len(stamp) < 8 {
				return fmt.Errorf("%w: an expiry timer is cut short", ErrDamaged)
			}
			at := time.UnixMicro(int64(binary.BigEndian.Uint64(stamp)))
			if due := !at.After(snapshot.now); !due || swept == sweepLimit {
				more = due
				batch.edit(Feed).wakeBy(at)
				break
			}
			swept++
			if err := cmp.Or(snapshot.expire(batch, Path(sublevel), key, at), batch.Delete(Meta, timer.Key)); err != nil {
				return err
			}
		}
		return nil
	})
	return more, err
}

// expire deletes a key if it still has the expiry that its timer was set for.
func (s *Snapshot) expire(batch *Batch, sublevel Path, key []byte, at time.Time) error {
	value, found, err := s.view.Get(sublevel, key)
	if err != nil || !found || value.Expires.IsZero() || max(value.Expires.UnixMicro(), 0) != at.UnixMicro() {
		return err
	}
	return cmp.Or(batch.IfUnchanged(sublevel, key, value, true), batch.Delete(sublevel, key))
}
