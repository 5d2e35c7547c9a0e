// Command dist builds the CLI's release archives, with licence notices and checksums.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	var r release
	flag.StringVar(&r.name, "name", "", "how the archives' names begin")
	flag.StringVar(&r.main, "package", "", "the package to build")
	flag.StringVar(&r.ldflags, "ldflags", "", "flags for the linker")
	flag.StringVar(&r.dir, "out", "dist", "the folder to write to")
	flag.Parse()
	if err := r.write(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

type release struct{ name, main, ldflags, dir string }

// write makes one archive for each platform, given as OS/ARCH.
func (r release) write(platforms []string) error {
	if err := os.MkdirAll(r.dir, 0o755); err != nil {
		return err
	}
	var checksums []byte
	for _, platform := range platforms {
		name, archive, err := r.archive(platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(r.dir, name), archive, 0o644); err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	return os.WriteFile(filepath.Join(r.dir, "SHA256SUMS"), checksums, 0o644)
}

func (r release) archive(platform string) (name string, archive []byte, err error) {
	goos, goarch, ok := strings.Cut(platform, "/")
	if !ok {
		return "", nil, fmt.Errorf("a platform is OS/ARCH, such as linux/amd64")
	}
	folder, binary, extension, pack := r.name+"-"+goos+"-"+goarch, "velero", ".tar.gz", packTar
	if goos == "windows" {
		binary, extension, pack = "velero.exe", ".zip", packZip
	}
	fmt.Println("Building", filepath.Join(r.dir, folder+extension))

	stage, err := os.MkdirTemp("", "dist-")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(stage)
	target := toolchain{"GOOS=" + goos, "GOARCH=" + goarch}
	if _, err := target.run("build", "-ldflags", r.ldflags, "-o", filepath.Join(stage, folder, binary), r.main); err != nil {
		return "", nil, err
	}
	notices, err := licenceNotices(target, r.main)
	if err != nil {
		return "", nil, err
	}
	if err := os.WriteFile(filepath.Join(stage, folder, "LICENSES.txt"), notices, 0o644); err != nil {
		return "", nil, err
	}
	archive, err = pack(os.DirFS(stage))
	return folder + extension, archive, err
}

// toolchain is the environment that aims the go command at one platform.
type toolchain []string

func (t toolchain) run(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), t...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}
