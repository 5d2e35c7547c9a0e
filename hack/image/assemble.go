package main

import (
	"context"
	"fmt"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// assemble puts the programs in a layer of their own, so that a rebuild pushes and pulls only that.
func assemble(ctx context.Context, o options) (v1.Image, error) {
	programs, err := programLayer(o.dir, o.arch)
	if err != nil {
		return nil, err
	}
	base, err := baseImage(ctx, o)
	if err != nil {
		return nil, err
	}
	img, err := mutate.AppendLayers(base, programs)
	if err != nil {
		return nil, err
	}

	file, err := img.ConfigFile()
	if err != nil {
		return nil, err
	}
	config := *file.Config.DeepCopy()
	if o.user != "" {
		config.User = o.user
	}
	if o.entrypoint != nil {
		config.Entrypoint, config.Cmd = o.entrypoint, nil
	}
	return mutate.Config(img, config)
}

func baseImage(ctx context.Context, o options) (v1.Image, error) {
	if o.base == "" {
		return systemImage(ctx, o.arch)
	}
	ref, err := name.ParseReference(o.base)
	if err != nil {
		return nil, fmt.Errorf("base image: %w", err)
	}
	img, err := remote.Image(ref, append(registryOptions(ctx), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: o.arch}))...)
	if err != nil {
		return nil, fmt.Errorf("cannot pull the base image %s: %w", o.base, err)
	}
	// The platform only chooses among the entries of an index. A single image comes as it is.
	file, err := img.ConfigFile()
	if err != nil {
		return nil, fmt.Errorf("cannot pull the base image %s: %w", o.base, err)
	}
	if file.OS != "linux" || file.Architecture != o.arch {
		return nil, fmt.Errorf("the base image %s is for %s/%s, not linux/%s", o.base, file.OS, file.Architecture, o.arch)
	}
	return img, nil
}
