package tail_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"lvl/pkg/squirrel/tail"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	dir, err := os.MkdirTemp("", "logs")
	check(err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "app.log")
	appLog, err := tail.New(path, tail.Options{})
	check(err)
	defer appLog.Close()

	var position []byte
	printNewLines := func() {
		scan, err := appLog.Scan(context.Background(), position, false)
		check(err)
		defer scan.Close()
		check(scan.Read(context.Background(), tail.Reader{Line: func(line []byte) error {
			_, err := fmt.Printf("%s\n", line)
			return err
		}}))
		position = scan.Position()
	}

	check(os.WriteFile(path, []byte("one\ntw"), 0o600))
	printNewLines()
	check(os.WriteFile(path, []byte("one\ntwo\n"), 0o600))
	check(os.Rename(path, path+".1"))
	check(os.WriteFile(path, []byte("three\n"), 0o600))
	printNewLines()
	// Output:
	// one
	// two
	// three
}
