package record

import (
	"context"

	"lvl/pkg/kv"
)

// A Writer commits records to a store: all at once, or in chunks.
type Writer struct {
	store              *kv.Store
	batch              *kv.Batch
	chunk              int
	pending, committed int
}

// NewWriter returns a writer that commits whenever it holds chunk records, or
// with a chunk of 0 only when told to. Close it when done.
func NewWriter(store *kv.Store, chunk int) *Writer {
	return &Writer{store: store, batch: store.NewBatch(), chunk: chunk}
}

// Add takes a record, and commits if that fills a chunk.
func (w *Writer) Add(ctx context.Context, record *Record) error {
	if err := record.AddTo(w.batch); err != nil {
		return err
	}
	if w.pending++; w.pending == w.chunk {
		return w.Commit(ctx)
	}
	return nil
}

// Commit writes the records taken since the last commit, atomically. After an error the writer takes no more.
func (w *Writer) Commit(ctx context.Context) error {
	if w.pending == 0 {
		return nil
	}
	if _, err := w.store.Commit(ctx, w.batch); err != nil {
		return err
	}
	w.batch, w.committed, w.pending = w.store.NewBatch(), w.committed+w.pending, 0
	return nil
}

// Committed returns how many records are in the store.
func (w *Writer) Committed() int { return w.committed }

// Close drops the records that are not committed.
func (w *Writer) Close() { w.batch.Close() }
