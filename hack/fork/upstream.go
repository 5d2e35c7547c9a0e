package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const veleroModule = "github.com/vmware-tanzu/velero"

// release is one version of Velero, and the folder that holds its source.
type release struct{ Version, Dir string }

// upstream is where Velero's releases come from.
type upstream interface {
	// fetch returns the given release, or the pinned one for "".
	fetch(version string) (release, error)
	pin(release) error
}

// goModule gets Velero as a dependency of the module in dir, so that go.sum
// vouches for the source that gets patched.
type goModule struct{ dir string }

func (m goModule) fetch(version string) (release, error) {
	query := veleroModule
	if version != "" {
		query += "@" + version
	}
	var answer struct {
		release
		Error string
	}
	out, err := m.goCommand("mod", "download", "-json", query)
	if json.Unmarshal([]byte(out), &answer) == nil && answer.Error != "" {
		return release{}, fmt.Errorf("cannot download Velero: %s", answer.Error)
	}
	return answer.release, err
}

// pin requires the release, and mirrors its replace directives, which Go
// ignores in a dependency.
func (m goModule) pin(r release) error {
	out, err := m.goCommand("mod", "edit", "-json", filepath.Join(r.Dir, "go.mod"))
	if err != nil {
		return err
	}
	type module struct{ Path, Version string }
	var file struct{ Replace []struct{ Old, New module } }
	if err := json.Unmarshal([]byte(out), &file); err != nil {
		return err
	}
	edit := []string{"mod", "edit", "-require=" + veleroModule + "@" + r.Version}
	for _, replace := range file.Replace {
		if replace.New.Version != "" {
			edit = append(edit, "-replace="+replace.Old.Path+"="+replace.New.Path+"@"+replace.New.Version)
		}
	}
	if _, err := m.goCommand(edit...); err != nil {
		return err
	}
	_, err = m.goCommand("mod", "tidy")
	return err
}

func (m goModule) goCommand(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir = m.dir
	cmd.Env = append(os.Environ(), "GOWORK=off")
	return output(cmd)
}
