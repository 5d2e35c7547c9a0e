// Command fork keeps the patched Velero tree and the files in patches/ in step.
// The Makefile runs it from the root of the repository.
package main

import (
	"errors"
	"fmt"
	"os"
)

const usage = "usage: fork tree | save | packages | check | bump VERSION"

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "fork:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	f := fork{root: root, upstream: goModule{dir: root}, out: os.Stdout}
	switch {
	case len(args) == 2 && args[0] == "bump":
		return f.bump(args[1])
	case len(args) != 1:
		return errors.New(usage)
	}
	switch args[0] {
	case "tree":
		return f.prepare()
	case "save":
		return f.save()
	case "packages":
		return f.printPackages()
	case "check":
		return f.check()
	default:
		return errors.New(usage)
	}
}
