package main

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"debug/elf"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// program is the headers of a Linux program with one segment.
func program(t *testing.T, machine elf.Machine, segment elf.ProgType) []byte {
	t.Helper()
	header := elf.Header64{Type: uint16(elf.ET_EXEC), Machine: uint16(machine), Version: 1, Phoff: 64, Ehsize: 64, Phentsize: 56, Phnum: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	var b bytes.Buffer
	require.NoError(t, binary.Write(&b, binary.LittleEndian, header))
	require.NoError(t, binary.Write(&b, binary.LittleEndian, elf.Prog64{Type: uint32(segment)}))
	return b.Bytes()
}

func optionsFor(t *testing.T, arch, programName string) options {
	t.Helper()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	o := options{name: "registry.example.com/velero:test", arch: arch, dir: t.TempDir(), out: filepath.Join(t.TempDir(), "dist", "image.tar")}
	require.NoError(t, os.WriteFile(filepath.Join(o.dir, programName), program(t, machines[arch], elf.PT_LOAD), 0o600))
	return o
}

func build(t *testing.T, o options) v1.Image {
	t.Helper()
	require.NoError(t, run(t.Context(), o, io.Discard))
	img, err := tarball.ImageFromPath(o.out, nil)
	require.NoError(t, err)
	return img
}

func filesOf(t *testing.T, img v1.Image) map[string]entry {
	t.Helper()
	flat := mutate.Extract(img)
	defer flat.Close()
	files := map[string]entry{}
	for r := tar.NewReader(flat); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		require.NoError(t, err)
		content, err := io.ReadAll(r)
		require.NoError(t, err)
		files[strings.TrimSuffix(header.Name, "/")] = entry{*header, content}
	}
}

func configOf(t *testing.T, img v1.Image) *v1.ConfigFile {
	t.Helper()
	config, err := img.ConfigFile()
	require.NoError(t, err)
	return config
}

func digestOf(t *testing.T, img v1.Image) v1.Hash {
	t.Helper()
	digest, err := img.Digest()
	require.NoError(t, err)
	return digest
}

func startRegistry(t *testing.T) (server *httptest.Server, host string) {
	t.Helper()
	server = httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	return server, server.Listener.Addr().String()
}

func TestImageRunsItsProgramsAsANumericNonRootUser(t *testing.T) {
	for arch := range machines {
		t.Run(arch, func(t *testing.T) {
			img := build(t, optionsFor(t, arch, "velero"))

			config := configOf(t, img)
			assert.Equal(t, "linux/"+arch, config.Platform().String())
			assert.Equal(t, "1002:1000", config.Config.User)

			files := filesOf(t, img)
			assert.EqualValues(t, 0o755, files["velero"].Mode)
			assert.Zero(t, files["velero"].Uid, "the user must not be able to replace the program")
			assert.Contains(t, string(files["etc/passwd"].content), "cnb:x:1002:1000::/home/cnb:")
			assert.Equal(t, 1002, files["home/cnb"].Uid)
			assert.EqualValues(t, 0o1777, files["tmp"].Mode)
		})
	}
}

func TestImageTrustsPublicAuthoritiesAndKnowsTimeZones(t *testing.T) {
	files := filesOf(t, build(t, optionsFor(t, "amd64", "velero")))

	var authorities []string
	for block, rest := pem.Decode(files["etc/ssl/certs/ca-certificates.crt"].content); block != nil; block, rest = pem.Decode(rest) {
		certificate, err := x509.ParseCertificate(block.Bytes)
		require.NoError(t, err)
		authorities = append(authorities, certificate.Subject.CommonName)
	}
	assert.Subset(t, authorities, []string{"Amazon Root CA 1", "GTS Root R1", "DigiCert Global Root G2", "ISRG Root X1"})

	oslo, err := time.LoadLocationFromTZData("Europe/Oslo", files["usr/share/zoneinfo/Europe/Oslo"].content)
	require.NoError(t, err)
	assert.Equal(t, 14, time.Date(2026, time.July, 1, 12, 0, 0, 0, time.UTC).In(oslo).Hour())
}

func TestEqualProgramsGiveAnEqualDigest(t *testing.T) {
	older := optionsFor(t, "amd64", "velero")
	require.NoError(t, os.Chtimes(filepath.Join(older.dir, "velero"), time.Time{}, time.Unix(1e9, 0)))
	assert.Equal(t, digestOf(t, build(t, older)), digestOf(t, build(t, optionsFor(t, "amd64", "velero"))))
}

func TestPushPublishesTheImageThatWasSaved(t *testing.T) {
	_, host := startRegistry(t)
	o := optionsFor(t, "arm64", "velero")
	o.name, o.push = host+"/platform/velero:v1", true
	saved := build(t, o)

	tag, err := name.NewTag(o.name)
	require.NoError(t, err)
	pushed, err := remote.Image(tag)
	require.NoError(t, err)
	assert.Equal(t, digestOf(t, saved), digestOf(t, pushed))
}

func TestUnreachableRegistryGetsOneLineAndKeepsTheFile(t *testing.T) {
	server, host := startRegistry(t)
	server.Close()
	o := optionsFor(t, "amd64", "velero")
	o.name, o.push = host+"/velero:v1", true

	err := run(t.Context(), o, io.Discard)
	require.ErrorContains(t, err, "cannot push to "+host)
	assert.ErrorContains(t, err, "connection refused")
	assert.NotContains(t, err.Error(), "\n")
	assert.FileExists(t, o.out)
}

func TestBaseKeepsItsFilesAndUser(t *testing.T) {
	_, host := startRegistry(t)
	base := optionsFor(t, "amd64", "restic")
	base.name, base.user, base.push = host+"/upstream:v1", "7:7", true
	build(t, base)

	o := optionsFor(t, "amd64", "velero")
	o.base = base.name
	img := build(t, o)
	assert.Contains(t, filesOf(t, img), "restic")
	assert.Contains(t, filesOf(t, img), "velero")
	assert.Equal(t, "7:7", configOf(t, img).Config.User)

	o = optionsFor(t, "arm64", "velero")
	o.base = base.name
	assert.ErrorContains(t, run(t.Context(), o, io.Discard), "is for linux/amd64, not linux/arm64")
}

func TestBadInputLeavesTheLastImageAlone(t *testing.T) {
	holding := func(content []byte) func(*options) {
		return func(o *options) { require.NoError(t, os.WriteFile(filepath.Join(o.dir, "velero"), content, 0o600)) }
	}
	for _, c := range []struct {
		name   string
		change func(*options)
		want   string
	}{
		{"no name", func(o *options) { o.name = "" }, "NAME:TAG"},
		{"no tag", func(o *options) { o.name = "registry.example.com:5000/velero" }, "NAME:TAG"},
		{"upper case", func(o *options) { o.name = "Platform/Velero:v1" }, "lower-case"},
		{"unknown architecture", func(o *options) { o.arch = "x86_64" }, "use amd64 or arm64"},
		{"other architecture", func(o *options) { o.arch = "arm64" }, "built for EM_X86_64"},
		{"empty folder", func(o *options) { o.dir = t.TempDir() }, "holds no program"},
		{"other system", holding([]byte("\xcf\xfa\xed\xfe")), "not a Linux program"},
		{"dynamically linked", holding(program(t, elf.EM_X86_64, elf.PT_INTERP)), "CGO_ENABLED=0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := optionsFor(t, "amd64", "velero")
			o.out = filepath.Join(t.TempDir(), "image.tar")
			require.NoError(t, os.WriteFile(o.out, []byte("last"), 0o600))
			c.change(&o)

			require.ErrorContains(t, run(t.Context(), o, io.Discard), c.want)
			content, err := os.ReadFile(o.out)
			require.NoError(t, err)
			assert.Equal(t, "last", string(content))
		})
	}
}
