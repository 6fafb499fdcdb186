// Probe does the parts of the benchmarks that a shell cannot.
//
//	probe latency COUNT lvl|ETCD_URL   print the median milliseconds from a write to a watcher's line
//	probe receive ADDRESS FILE         append the body of each request to FILE
//	probe leveldb DIR                  store the tab-separated pairs on stdin in a LevelDB
//	probe api DIR                      store them through package kv, and list them
package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"

	"github.com/syndtr/goleveldb/leveldb"

	"lvl/pkg/kv"
	"lvl/pkg/kv/pebbledir"
)

func main() {
	err := errors.New("see go doc lvl/bench/probe for the arguments")
	switch args := os.Args[1:]; {
	case len(args) == 3 && args[0] == "latency":
		err = latency(args[1], args[2])
	case len(args) == 3 && args[0] == "receive":
		err = receive(args[1], args[2])
	case len(args) == 2 && args[0] == "leveldb":
		err = fillLevelDB(args[1])
	case len(args) == 2 && args[0] == "api":
		err = useAPI(context.Background(), args[1])
	}
	if err != nil {
		log.Fatal(err)
	}
}

func receive(address, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(file, r.Body); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}))
}

func eachPair(put func(key, value []byte) error) error {
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		key, value, _ := bytes.Cut(lines.Bytes(), []byte("\t"))
		if err := put(key, value); err != nil {
			return err
		}
	}
	return lines.Err()
}

func fillLevelDB(dir string) error {
	db, err := leveldb.OpenFile(dir, nil)
	if err != nil {
		return err
	}
	return errors.Join(eachPair(func(key, value []byte) error { return db.Put(key, value, nil) }), db.Close())
}

func useAPI(ctx context.Context, dir string) error {
	engine, err := pebbledir.Open(dir, pebbledir.Options{Create: true})
	if err != nil {
		return err
	}
	store := kv.New(engine, kv.Options{})
	defer store.Close()
	err = store.Update(ctx, func(batch *kv.Batch) error {
		return eachPair(func(key, value []byte) error { return batch.Put(kv.Root, key, kv.Guess(value)) })
	})
	if err != nil {
		return err
	}
	return store.Read(ctx, func(snapshot *kv.Snapshot) error {
		out := bufio.NewWriter(os.Stdout)
		for change, err := range snapshot.List(kv.Selection{}) {
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "%s\t%s\n", change.Key, change.Value.Bytes)
		}
		return out.Flush()
	})
}
