package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// releases is an upstream of small folders.
type releases struct {
	dirs   map[string]string
	pinned string
}

func (r *releases) fetch(version string) (release, error) {
	if version == "" {
		version = r.pinned
	}
	if r.dirs[version] == "" {
		return release{}, errors.New("no such release")
	}
	return release{Version: version, Dir: r.dirs[version]}, nil
}

func (r *releases) pin(to release) error {
	r.pinned = to.Version
	return nil
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	file := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
	require.NoError(t, os.WriteFile(file, []byte(text), 0o644))
}

func source(t *testing.T, f fork) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(string(f.tree()), "code.txt"))
	require.NoError(t, err)
	return strings.Join(strings.Fields(string(text)), " ")
}

func edit(t *testing.T, f fork, words string) {
	t.Helper()
	write(t, string(f.tree()), "code.txt", strings.ReplaceAll(words, " ", "\n")+"\n")
}

func commit(t *testing.T, f fork, message string) {
	t.Helper()
	require.NoError(t, f.tree().gitAll([]string{"add", "--all"}, []string{"commit", "--message", message}))
}

func saved(t *testing.T, f fork) []patch {
	t.Helper()
	series, err := f.series()
	require.NoError(t, err)
	return series
}

// patchedFork has one saved patch, which puts HOOK after "two" in release v1.
func patchedFork(t *testing.T) (fork, *releases) {
	t.Helper()
	upstream := &releases{dirs: map[string]string{}, pinned: "v1"}
	for version, text := range map[string]string{"v1": "one\ntwo\nthree\nfour\n", "v2": "zero\none\ntwo\nthree\nfour\n", "v3": "one\n2\n3\nfour\n"} {
		upstream.dirs[version] = t.TempDir()
		write(t, upstream.dirs[version], "code.txt", text)
		write(t, upstream.dirs[version], "go.mod", "module "+veleroModule+"\n\ngo 1.26.0\n")
		write(t, upstream.dirs[version], "site/index.html", "")
	}
	f := fork{root: t.TempDir(), upstream: upstream, out: io.Discard}
	write(t, f.root, "go.mod", "module example.com/ours\n\ngo 1.26.0\n")
	require.NoError(t, f.prepare())
	edit(t, f, "one two HOOK three four")
	commit(t, f, "Add the hook\n\nIt is needed.")
	require.NoError(t, f.save())
	return f, upstream
}

func TestASavedSeriesRebuildsTheTreeAndSavesTheSameAgain(t *testing.T) {
	f, _ := patchedFork(t)
	first := saved(t, f)
	require.Len(t, first, 1)
	assert.NotContains(t, string(first[0].text), "\n three", "a patch carries none of Velero's lines")

	require.NoError(t, os.RemoveAll(string(f.tree())))
	require.NoError(t, f.prepare())
	assert.Equal(t, "one two HOOK three four", source(t, f))
	assert.NoDirExists(t, filepath.Join(string(f.tree()), "site"))
	require.NoError(t, f.save())
	assert.Equal(t, first, saved(t, f))
}

func TestUnsavedWorkIsBuiltButNeverOverwritten(t *testing.T) {
	for name, work := range map[string]func(fork){
		"an edit":  func(fork) {},
		"a commit": func(f fork) { commit(t, f, "More") },
		"a stash":  func(f fork) { require.NoError(t, f.tree().gitAll([]string{"stash"})) },
	} {
		f, _ := patchedFork(t)
		edit(t, f, "mine")
		work(f)
		before := source(t, f)
		require.NoError(t, f.prepare(), name)

		require.NoError(t, os.RemoveAll(filepath.Join(f.root, "patches")))
		require.ErrorContains(t, f.prepare(), "holds edits or commits that no patch has", name)
		assert.Equal(t, before, source(t, f), name)
	}
}

func TestSaveRefusesEditsThatItWouldLeaveOut(t *testing.T) {
	f, _ := patchedFork(t)
	edit(t, f, "mine")
	require.ErrorContains(t, f.save(), "code.txt")
	assert.Len(t, saved(t, f), 1)
}

func TestAPatchIsNotAppliedToAnotherReleaseByLineNumber(t *testing.T) {
	f, upstream := patchedFork(t)
	upstream.pinned = "v2"
	require.ErrorContains(t, f.prepare(), "0001-Add-the-hook.patch does not apply to Velero v2")
	assert.Equal(t, "one two HOOK three four", source(t, f))
}

func TestBumpMovesTheSeriesThereAndBack(t *testing.T) {
	f, upstream := patchedFork(t)
	first := saved(t, f)
	require.NoError(t, f.bump("v2"))
	assert.Equal(t, "v2", upstream.pinned)
	require.NoError(t, os.RemoveAll(string(f.tree())))
	require.NoError(t, f.prepare())
	assert.Equal(t, "zero one two HOOK three four", source(t, f))

	require.NoError(t, f.bump("v1"))
	assert.Equal(t, first, saved(t, f))
}

func TestBumpNamesAConflictAndGoesOnOnceItIsResolved(t *testing.T) {
	f, upstream := patchedFork(t)
	first := saved(t, f)
	for range 2 {
		err := f.bump("v3")
		require.ErrorContains(t, err, `the patch "Add the hook" conflicts with Velero v3 in:`+"\ncode.txt")
		require.ErrorContains(t, err, "`make bump VERSION=v3` again")
	}
	require.ErrorContains(t, f.save(), "a rebase is under way")
	assert.Equal(t, "v1", upstream.pinned)
	assert.Equal(t, first, saved(t, f))

	edit(t, f, "one 2 HOOK 3 four")
	require.NoError(t, f.tree().gitAll([]string{"add", "--all"}, []string{"-c", "core.editor=true", "rebase", "--continue"}))
	require.ErrorContains(t, f.save(), "between two releases")
	require.NoError(t, f.bump("v3"))
	require.NoError(t, os.RemoveAll(string(f.tree())))
	require.NoError(t, f.prepare())
	assert.Equal(t, "one 2 HOOK 3 four", source(t, f))
}

func TestCheckFindsEachPatchThatItsTestsDoNotNeed(t *testing.T) {
	f, _ := patchedFork(t)
	const test = "package velero\n\nimport (\n\t\"os\"\n\t\"testing\"\n)\n\nfunc TestNAME(t *testing.T) {\n\tif _, err := os.Stat(\"FILE\"); err != nil {\n\t\tt.Fatal(err)\n\t}\n}\n"
	for _, p := range []struct{ name, looksFor string }{{"Tested", "Tested.txt"}, {"Vacuous", "code.txt"}} {
		write(t, string(f.tree()), p.name+".txt", "code\n")
		write(t, string(f.tree()), p.name+"_test.go", strings.NewReplacer("NAME", p.name, "FILE", p.looksFor).Replace(test))
		commit(t, f, p.name)
	}
	require.NoError(t, f.save())
	assert.EqualError(t, f.check(), "patches/0001-Add-the-hook.patch: it adds no test\npatches/0003-Vacuous.patch: its tests pass without its code")
}

func TestOurSeriesStaysSmallEnoughToRebase(t *testing.T) {
	series, err := readSeries("../../patches")
	require.NoError(t, err)
	assert.Positive(t, addedLines(series))
	assert.Less(t, addedLines(series), 200)
}
