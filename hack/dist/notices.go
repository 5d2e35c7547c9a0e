package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var noticeFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents|unlicense)([-.](md|txt|mit|apache\S*|bsd|libyaml))?$`)

// moduleFormat prints a package's module: its name and version, a tab, and its folder.
const moduleFormat = `{{with .Module}}{{with or .Replace .}}{{.Path}} {{.Version}}{{end}}{{"\t"}}{{.Dir}}{{end}}`

// licenceNotices gathers the licence and notice files of Go and of every module
// that is linked into a program. It fails on a module that has none.
func licenceNotices(target toolchain, main string) ([]byte, error) {
	listed, err := target.run("list", "-deps", "-f", moduleFormat, main)
	if err != nil {
		return nil, err
	}
	goroot, err := target.run("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	modules := append(strings.Split(listed, "\n"), "Go\t"+goroot)
	slices.Sort(modules)
	var notices []byte
	for _, module := range slices.Compact(modules) {
		name, dir, _ := strings.Cut(module, "\t")
		text, err := noticesIn(strings.TrimSpace(name), dir)
		if err != nil {
			return nil, err
		}
		notices = append(notices, text...)
	}
	return notices, nil
}

func noticesIn(module, dir string) (notices []byte, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if entry.IsDir() || !noticeFile.MatchString(entry.Name()) {
			continue
		}
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		notices = fmt.Appendf(notices, "======== %s: %s ========\n\n%s\n", module, entry.Name(), text)
	}
	if notices == nil {
		return nil, fmt.Errorf("%s has no licence file in %s", module, dir)
	}
	return notices, nil
}
