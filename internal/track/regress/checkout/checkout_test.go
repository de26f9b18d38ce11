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

func TestBuildBothTouchesNothing(t *testing.T) {
	root := newRepository(t)
	before := contents(t, root)
	revision, err := Resolve(t.Context(), "HEAD~1")
	require.NoError(t, err)
	base, head, err := revision.BuildBoth(t.Context(), "./cmd", t.TempDir())
	require.NoError(t, err)

	for program, want := range map[string]string{base: "first", head: "unstaged"} {
		out, err := exec.Command(program).CombinedOutput()
		require.NoError(t, err)
		assert.Equal(t, want, string(out))
	}
	assert.Equal(t, before, contents(t, root), "files, index and refs")
	assert.True(t, InMainModule(t.Context(), "example.com/m/cmd"))
	assert.False(t, InMainModule(t.Context(), "example.com/more/cmd"))

	_, _, err = revision.BuildBoth(t.Context(), filepath.Join(root, "module", "cmd", "main.go"), t.TempDir())
	assert.ErrorContains(t, err, "absolute path")
	write(t, "cmd/main.go", "package library\n")
	_, _, err = revision.BuildBoth(t.Context(), "./cmd", t.TempDir())
	assert.ErrorContains(t, err, "main package")

	write(t, "cmd/main.go", "package main\nfunc main() { undefined() }\n")
	_, _, err = revision.BuildBoth(t.Context(), "./cmd", t.TempDir())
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
