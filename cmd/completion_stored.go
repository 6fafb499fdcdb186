package cmd

import (
	"context"
	"iter"
	"strings"
	"time"
	"unicode/utf8"

	"lvl/pkg/kv"
	"lvl/pkg/machine"
	"lvl/pkg/squirrel"
)

const (
	// completionPatience bounds how long Tab waits for a store that is stuck or far away.
	completionPatience = 2 * time.Second
	mostKeyChoices     = 100
	// aboutBranch describes a choice that is only the start of several keys.
	aboutBranch = "..."
)

// A storeQuery finds choices in a store.
type storeQuery func(*kv.Snapshot) ([]choice, error)

// offerStored asks the store and sublevel that the line names. On any failure it offers nothing.
func (c *call) offerStored(line *commandLine, query storeQuery) offer {
	found := wordsOffer()
	for _, flag := range line.flags {
		name, value, _ := strings.Cut(flag[2:], "=")
		if (name == "db" || name == "sublevel") && value != cursor && c.Set(name, value) != nil {
			return found
		}
	}
	defer time.AfterFunc(completionPatience, func() { c.cancel(context.DeadlineExceeded) }).Stop()
	_ = c.read(func(snapshot *kv.Snapshot) (err error) {
		found.choices, err = query(snapshot)
		return err
	})
	return found
}

func sublevelChoices(typed string) storeQuery {
	lead := typed[:len(typed)-len(strings.TrimLeft(typed, "/"))]
	return func(snapshot *kv.Snapshot) (choices []choice, err error) {
		paths, err := snapshot.Sublevels(kv.Root)
		seen := map[kv.Path]bool{}
		for _, path := range paths {
			// A sublevel that holds only other sublevels is still worth naming, for --recursive.
			above := kv.Root
			for _, name := range path.Names() {
				if above = above.Join(kv.Path(name)); !seen[above] {
					seen[above] = true
					choices = append(choices, choice{word: lead + string(above)})
				}
			}
		}
		return choices, err
	}
}

func queueChoices(snapshot *kv.Snapshot) (choices []choice, err error) {
	queues, err := squirrel.Stats(snapshot)
	for _, queue := range queues {
		choices = append(choices, choice{word: queue.Name})
	}
	return choices, err
}

func consumerChoices(snapshot *kv.Snapshot) (choices []choice, err error) {
	consumers, err := machine.Consumers(snapshot)
	for _, consumer := range consumers {
		choices = append(choices, choice{word: consumer.Name})
	}
	return choices, err
}

// keyChoices finds the keys that start with typed, or, if they are many, the ways in which they go on.
func (c *call) keyChoices(typed string) storeQuery {
	return func(snapshot *kv.Snapshot) (choices []choice, err error) {
		selection := kv.Selection{Sublevel: c.sublevel(), Range: kv.Prefixed([]byte(typed))}
		for change, err := range snapshot.List(selection) {
			if err != nil {
				return nil, err
			}
			if len(choices) == mostKeyChoices {
				return keyBranches(snapshot, selection)
			}
			choices = append(choices, choice{word: string(change.Key)})
		}
		return choices, nil
	}
}

// keyBranches gives a choice for each character that follows what all the keys
// share, with a few seeks for each. The first hundred keys would not do: a shell
// inserts what its choices share, which would shut out the later keys.
func keyBranches(snapshot *kv.Snapshot, keys kv.Selection) (choices []choice, err error) {
	stem, _, err := sharedStart(snapshot, keys)
	for err == nil && len(choices) < mostKeyChoices {
		var key string
		if key, err = firstKey(snapshot.List(keys)); key == "" {
			break
		}
		branch := keys
		branch.Range = kv.Range{Start: []byte(key), End: kv.After([]byte(key))}
		if _, size := utf8.DecodeRuneInString(key[len(stem):]); size > 0 {
			branch.Range = kv.Prefixed([]byte(key[:len(stem)+size]))
		}
		var next choice
		var several bool
		if next.word, several, err = sharedStart(snapshot, branch); several {
			next.about = aboutBranch
		}
		choices = append(choices, next)
		if keys.Range.Start = branch.Range.End; keys.Range.Start == nil {
			break
		}
	}
	return choices, err
}

// sharedStart returns the whole characters that all the selected keys start with.
func sharedStart(snapshot *kv.Snapshot, keys kv.Selection) (shared string, several bool, err error) {
	first, err := firstKey(snapshot.List(keys))
	if err != nil {
		return "", false, err
	}
	last, err := firstKey(snapshot.ListReverse(keys))
	end := 0
	for end < len(first) {
		_, size := utf8.DecodeRuneInString(first[end:])
		if !strings.HasPrefix(last, first[:end+size]) {
			break
		}
		end += size
	}
	return first[:end], first != last, err
}

// firstKey returns "", which is no key, for an empty listing.
func firstKey(listing iter.Seq2[kv.Change, error]) (string, error) {
	for change, err := range listing {
		return string(change.Key), err
	}
	return "", nil
}
