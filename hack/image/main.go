// Command image packs a folder of Linux programs into a container image, with no Docker daemon.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/google/go-containerregistry/pkg/name"
)

type options struct {
	name       string
	arch       string
	base       string
	user       string
	entrypoint []string
	dir        string
	out        string
	push       bool
}

func main() {
	var o options
	flag.StringVar(&o.name, "name", "", "the image's `NAME:TAG`")
	flag.StringVar(&o.arch, "arch", "amd64", "amd64 or arm64")
	flag.StringVar(&o.base, "base", "", "an image to build on, in place of the built-in system files")
	flag.StringVar(&o.user, "user", "", "the `UID:GID` to run as, in place of the base's")
	flag.Func("entrypoint", "one word of the entry point; repeatable", func(word string) error {
		o.entrypoint = append(o.entrypoint, word)
		return nil
	})
	flag.StringVar(&o.dir, "dir", "", "the folder whose content goes to the image's root")
	flag.StringVar(&o.out, "out", "", "the tar `file` to write")
	flag.BoolVar(&o.push, "push", false, "also push the image, with the credentials of `docker login`")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, stdout io.Writer) error {
	tag, err := name.NewTag(o.name, name.WithDefaultTag(""))
	if err != nil || tag.TagStr() == "" {
		return fmt.Errorf("%q is not of the form NAME:TAG with a lower-case NAME, such as registry.example.com/velero:v1", o.name)
	}
	if o.dir == "" || o.out == "" {
		return errors.New("-dir and -out are required")
	}

	img, err := assemble(ctx, o)
	if err != nil {
		return err
	}
	if err := save(img, tag, o.out); err != nil {
		return fmt.Errorf("writing %s: %w", o.out, err)
	}
	fmt.Fprintf(stdout, "Wrote %s (linux/%s) to %s\n", o.name, o.arch, o.out)
	if !o.push {
		return nil
	}

	digest, err := push(ctx, img, tag)
	if err != nil {
		return fmt.Errorf("cannot push to %s, so the image is only in %s: %w", tag.RegistryStr(), o.out, err)
	}
	fmt.Fprintf(stdout, "Pushed %s@%s\n", o.name, digest)
	return nil
}
