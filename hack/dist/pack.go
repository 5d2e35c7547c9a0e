package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
)

func packTar(files fs.FS) ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	err := errors.Join(archive.AddFS(files), archive.Close(), compressor.Close())
	return packed.Bytes(), err
}

func packZip(files fs.FS) ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	err := errors.Join(archive.AddFS(files), archive.Close())
	return packed.Bytes(), err
}
