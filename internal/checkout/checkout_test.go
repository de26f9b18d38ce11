package checkout

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func git(t *testing.T, args ...string) {
	t.Helper()
	out, err := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func write(t *testing.T, name, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o777))
	require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
}

func prints(word string) string { return "package main\nfunc main() { print(\"" + word + "\") }\n" }

// newRepository enters a repository whose module, in a folder below its root,
// has two commits, a staged change and an unstaged one.
func newRepository(t *testing.T) string {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	root := filepath.Join(t.TempDir(), "a repo")
	write(t, filepath.Join(root, "module", "go.mod"), "module example.com/m\ngo 1.26\n")
	t.Chdir(filepath.Join(root, "module"))
	git(t, "init", "--quiet", "..")
	write(t, ".gitattributes", "*.go export-ignore\n")
	for _, word := range []string{"first", "second"} {
		write(t, "cmd/main.go", prints(word))
		git(t, "add", ".")
		git(t, "commit", "--quiet", "-m", word)
	}
	write(t, "cmd/main.go", prints("staged"))
	git(t, "add", ".")
	write(t, "cmd/main.go", prints("unstaged"))
	return root
}

func contents(t *testing.T, root string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			var data []byte
			data, err = os.ReadFile(path)
			files[path] = string(data)
		}
		return err
	}))
	return files
}

func buildBoth(t *testing.T, r Revision, pkg string) (base, head string, err error) {
	baseTree, headTree, err := r.Unpack(t.Context(), t.TempDir())
	require.NoError(t, err)
	if head, err = headTree.Build(t.Context(), pkg); err == nil {
		base, err = baseTree.Build(t.Context(), pkg)
	}
	return base, head, err
}

func output(t *testing.T, program string) string {
	out, err := exec.Command(program).CombinedOutput()
	require.NoError(t, err)
	return string(out)
}

// Such is a user's own acp-bench: in a module of its own, beside a copy of ours.
func TestAProgramIsBuiltInTheModuleThatHoldsIt(t *testing.T) {
	root := newRepository(t)
	write(t, filepath.Join(root, "..", "lib", "go.mod"), "module example.com/lib\n")
	write(t, filepath.Join(root, "..", "lib", "lib.go"), "package lib\nconst Word = \"outside\"\n")
	write(t, "../own/go.mod", "module example.com/m/own\ngo 1.26\nrequire example.com/lib v0.0.0\nreplace example.com/lib => ../../lib\n")
	says := func(word string) string {
		return "package main\nimport \"example.com/lib\"\nfunc main() { print(lib.Word, \"" + word + "\") }\n"
	}
	write(t, "../own/main.go", says(" before"))
	git(t, "add", "../own")
	git(t, "commit", "--quiet", "-m", "own")
	write(t, "../own/main.go", says(" after"))
	before := contents(t, root)

	revision, err := Resolve(t.Context(), "HEAD")
	require.NoError(t, err)
	holding, ok := revision.Holding(t.Context(), "example.com/m/own")
	require.True(t, ok)
	base, head, err := buildBoth(t, holding, "example.com/m/own")
	require.NoError(t, err)
	assert.Equal(t, "outside before", output(t, base))
	assert.Equal(t, "outside after", output(t, head))
	assert.Equal(t, before, contents(t, root))

	for _, pkg := range []string{"example.com/more/cmd", "example.com/m/absent", "command-line-arguments", ""} {
		_, ok = revision.Holding(t.Context(), pkg)
		assert.False(t, ok, pkg)
	}
}

func TestBuildingTouchesNothing(t *testing.T) {
	root := newRepository(t)
	before := contents(t, root)
	revision, err := Resolve(t.Context(), "HEAD~1")
	require.NoError(t, err)
	base, head, err := buildBoth(t, revision, "./cmd")
	require.NoError(t, err)

	assert.Equal(t, "first", output(t, base))
	assert.Equal(t, "unstaged", output(t, head))
	assert.Equal(t, before, contents(t, root), "files, index and refs")

	_, _, err = buildBoth(t, revision, filepath.Join(root, "module", "cmd", "main.go"))
	assert.ErrorContains(t, err, "absolute path")
	write(t, "cmd/main.go", "package library\n")
	_, _, err = buildBoth(t, revision, "./cmd")
	assert.ErrorContains(t, err, "main package")

	write(t, "cmd/main.go", "package main\nfunc main() { undefined() }\n")
	_, _, err = buildBoth(t, revision, "./cmd")
	assert.ErrorContains(t, err, "cannot build ./cmd in the working tree")
	assert.ErrorContains(t, err, "undefined")
}

func TestResolveSaysWhatToDo(t *testing.T) {
	root := newRepository(t)
	for _, rev := range []string{"nowhere", "--all", "HEAD:module"} {
		_, err := Resolve(t.Context(), rev)
		assert.ErrorContains(t, err, `run "git fetch"`, rev)
	}

	t.Chdir(t.TempDir())
	_, err := Resolve(t.Context(), "HEAD")
	assert.ErrorContains(t, err, "needs a git working tree")

	git(t, "clone", "--quiet", "--no-local", "--depth", "1", root, ".")
	_, err = Resolve(t.Context(), "HEAD~1")
	assert.ErrorContains(t, err, "git fetch --unshallow")
}
