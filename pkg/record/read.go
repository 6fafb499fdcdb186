package record

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"lvl/internal/input"
	"lvl/pkg/kv"
)

// Options adjust how records are read.
type Options struct {
	// Name is what errors call the input, such as "stdin".
	Name string
	// Sublevel is for the records that name none.
	Sublevel kv.Path
	// MapSublevel, if set, rewrites the sublevel of every record, named or not.
	MapSublevel func(kv.Path) kv.Path
	// KeyField, if set, makes each object a value to put, keyed by this member of it.
	KeyField string
	// Now replaces the clock that a ttl counts from.
	Now func() time.Time
}

// Each calls handle with each record as soon as it has arrived. The record is
// valid during the call. Bad input is a [kv.ErrInvalid] that names its line,
// and one from handle gets the line too. Other errors are returned as they are.
func Each(r io.Reader, options Options, handle func(*Record) error) error {
	if options.Now == nil {
		options.Now = time.Now
	}
	source := &source{reader: bufio.NewReaderSize(input.Decode(r), 64<<10), name: cmp.Or(options.Name, "input")}
	// Duplicates are the parser's to refuse: inside a value they are data.
	source.decoder = jsontext.NewDecoder(source, jsontext.AllowDuplicateNames(true))
	parser := &parser{Options: options}
	for {
		object, err := source.next()
		if object == nil {
			return err
		}
		record, err := parser.parse(object)
		if record != nil {
			err = handle(record)
		}
		if errors.Is(err, kv.ErrInvalid) {
			return source.errorAt(source.lineOfUnread(0)-countLines(object), err)
		} else if err != nil {
			return err
		}
	}
}
