package squirrel

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"lvl/pkg/kv"
	"lvl/pkg/sink"
	"lvl/pkg/squirrel/tail"
)

// FileOptions adjust [Queue.AddFile].
type FileOptions struct {
	WriterOptions
	tail.Options
	// Follow waits for the file and for more lines, until the context stops (see [sink.WithStop]) or ends.
	Follow bool
	// Warn, if set, hears of doubts, and under Follow also of each [*tail.LostError].
	Warn func(error)
}

// AddFile adds the whole lines that a log file has gained since the last call
// for this queue and path, through rotations as package tail describes. The
// position commits with the records, so each line is added once, also across
// crashes and by calls that overlap. It returns how many records it added.
//
// If lines are known to be gone it takes the rest, then returns a [*tail.LostError].
// A bad line is a [kv.ErrInvalid]: those before it are stored, and the next call starts at it.
func (q *Queue) AddFile(ctx context.Context, path string, options FileOptions) (added uint64, err error) {
	log, err := tail.New(path, options.Options)
	if err != nil {
		return 0, err
	}
	defer log.Close()
	if options.Warn == nil {
		options.Warn = func(error) {}
	}
	reading, cancel := sink.UntilStop(ctx)
	defer cancel()
	key := fmt.Appendf(nil, "tail/%x", sha256.Sum256([]byte(q.name+"\x00"+log.Path())))
	f := &fileFeed{FileOptions: options, log: log, key: key}
	for stale := true; ; {
		// The position is read before the files, so it is never newer than what is seen of them.
		if stale {
			position, err := q.store.Get(ctx, kv.Meta, key)
			if err != nil && !errors.Is(err, kv.ErrNotFound) {
				return added, err
			}
			f.position = position.Bytes
		}
		writer := q.NewWriter(ctx, options.WriterOptions)
		err := f.catchUp(reading, writer)
		added += writer.Stored()
		if stale = errors.Is(err, kv.ErrCondition); stale || errors.Is(err, tail.ErrMoved) {
			continue
		}
		if _, lost := errors.AsType[*tail.LostError](err); lost && options.Follow {
			options.Warn(err)
		} else if err != nil || !options.Follow {
			return added, err
		}
		if err := log.Wait(reading); err != nil {
			return added, err
		}
	}
}

// A fileFeed moves lines from a log to a queue.
type fileFeed struct {
	FileOptions
	log      *tail.Log
	key      []byte
	position []byte // as last committed; nil before the first commit
}

func (f *fileFeed) catchUp(ctx context.Context, writer *Writer) error {
	defer writer.Close()
	scan, err := f.log.Scan(ctx, f.position, f.Follow)
	if err != nil {
		return err
	}
	defer scan.Close()
	readErr := scan.Read(ctx, tail.Reader{
		MaxLine: writer.queue.maxData,
		Start:   refuseUTF16,
		Line: func(line []byte) error {
			if writer.due() {
				if err := f.commit(writer, scan); err != nil {
					return err
				}
			}
			value, ok, err := f.Typing.value(line)
			if !ok {
				return err
			}
			return writer.append(value)
		},
	})
	if err := cmp.Or(f.commit(writer, scan), writer.land()); err != nil {
		return err
	}
	for _, doubt := range scan.Doubts() {
		f.Warn(doubt)
	}
	return readErr
}

// commit starts a commit of the writer's records together with the position after them.
func (f *fileFeed) commit(writer *Writer, scan *tail.Scan) error {
	if position := scan.Position(); !bytes.Equal(position, f.position) {
		_ = writer.batch().IfUnchanged(kv.Meta, f.key, kv.Text(f.position), f.position != nil) // an error sticks to the batch
		_ = writer.batch().Put(kv.Meta, f.key, kv.Text(position))
		f.position = position
	}
	return writer.commit()
}
