// Manpage prints lvl's man page.
//
//	go run ./internal/manpage [-version V] [-time SECONDS] | man -l -
package main

import (
	"flag"
	"fmt"
	"log"
	"time"

	"lvl/cmd"
)

func main() {
	version := flag.String("version", "(devel)", "the version in the footer")
	seconds := flag.Int64("time", time.Now().Unix(), "the date in the footer, in seconds since the epoch")
	flag.Parse()
	if _, err := fmt.Print(cmd.Manual(*version, time.Unix(*seconds, 0).UTC())); err != nil {
		log.Fatal(err)
	}
}
