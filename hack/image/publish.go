package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// save replaces the file at path only once the new one is whole.
func save(img v1.Image, tag name.Tag, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	partial := path + ".partial"
	defer os.Remove(partial)
	if err := tarball.WriteToFile(partial, tag, img); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

func push(ctx context.Context, img v1.Image, tag name.Tag) (v1.Hash, error) {
	if err := remote.Write(tag, img, registryOptions(ctx)...); err != nil {
		return v1.Hash{}, err
	}
	return img.Digest()
}

func registryOptions(ctx context.Context) []remote.Option {
	return []remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)}
}
