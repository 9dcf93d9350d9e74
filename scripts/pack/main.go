// Pack writes the files of a package that follow from the code. It is a program of
// its own, so that none of it weighs on ocx.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"text/template"
	"time"
)

const usage = `usage:
  pack commands SHARE [DESKTOP]  write manual pages and completions under SHARE; DESKTOP is the path of ocx-desktop
  pack notices PROGRAM...        print the licences of all that is built into the programs
  pack render TEMPLATE           print a template, filled in from the environment`

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "pack:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	switch {
	case len(args) < 2:
	case args[0] == "commands":
		return writeCommands(args[1], args[2:])
	case args[0] == "notices":
		return writeNotices(os.Stdout, args[1:])
	case args[0] == "render":
		return render(os.Stdout, args[1])
	}
	return errors.New(usage)
}

// released is the time of the last commit, so that building twice gives the same files.
func released() time.Time {
	seconds, err := strconv.ParseInt(os.Getenv("SOURCE_DATE_EPOCH"), 10, 64)
	if err != nil {
		return time.Now().UTC()
	}
	return time.Unix(seconds, 0).UTC()
}

func render(out io.Writer, path string) error {
	functions := template.FuncMap{"env": os.Getenv, "released": released}
	text, err := template.New(filepath.Base(path)).Funcs(functions).ParseFiles(path)
	if err != nil {
		return err
	}
	return text.Execute(out, nil)
}
