// Package watch follows the changes to chosen keys and ranges of a store.
//
// A [Watcher] yields each matching change once, in commit order, however many
// of its subscriptions match. Subscriptions come and go at any time, from Go or
// as lines of JSON ([Watcher.Listen]). Each takes effect between two commits,
// and its backfill is the store at that very point, so the stored rows join the
// updates with no gap and no repeat.
//
// A watcher reads the store's feed at its own pace and holds up no writer. If
// the feed is trimmed past it, it fails with [lvl/pkg/kv.ErrGone].
package watch
