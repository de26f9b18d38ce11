package checkout

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func runGit(t *testing.T, args ...string) {
	t.Helper()
	settings := []string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"}
	out, err := exec.Command("git", append(settings, args...)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func commit(t *testing.T, dir string) {
	t.Helper()
	runGit(t, "-C", dir, "add", "--all")
	runGit(t, "-C", dir, "commit", "--quiet", "-m", "change")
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
	if _, err := exec.LookPath("git"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs git and a POSIX shell")
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	root := filepath.Join(dir, "a repo")
	write(t, filepath.Join(root, "module", "go.mod"), "module example.com/m\ngo 1.26\n")
	t.Chdir(filepath.Join(root, "module"))
	runGit(t, "init", "--quiet", "..")
	write(t, ".gitattributes", "*.go export-ignore\n")
	for _, word := range []string{"first", "second"} {
		write(t, "cmd/main.go", prints(word))
		commit(t, ".")
	}
	write(t, "cmd/main.go", prints("staged"))
	runGit(t, "add", ".")
	write(t, "cmd/main.go", prints("unstaged"))
	return root
}

func contents(t *testing.T, root string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			files[strings.TrimPrefix(path, root+"/")] = string(data)
		}
		return err
	}))
	return files
}

// copies returns a commit and the working tree.
func copies(t *testing.T, rev string) *Set {
	t.Helper()
	set, err := Copy(t.Context(), Side{Rev: rev}, Side{})
	require.NoError(t, err)
	t.Cleanup(set.Close)
	return set
}

// outputs builds pkg in each copy, and returns what each program prints.
func outputs(t *testing.T, set *Set, pkg string) (printed []string) {
	t.Helper()
	for _, tree := range set.Trees {
		program, err := tree.Build(t.Context(), pkg)
		require.NoError(t, err)
		out, err := exec.Command(program).CombinedOutput()
		require.NoError(t, err)
		printed = append(printed, string(out))
	}
	return printed
}

func TestCopiesTouchNothing(t *testing.T) {
	root := newRepository(t)
	runGit(t, "tag", "v1.0.0", "HEAD~1")
	write(t, "untracked.txt", "new")
	require.NoError(t, os.Remove(".gitattributes"))
	require.NoError(t, os.Symlink(filepath.Join(root, "module", "untracked.txt"), "link"))
	t.Setenv("GIT_INDEX_FILE", filepath.Join(root, ".git", "index")) // as in a hook
	before := contents(t, root)

	set := copies(t, "HEAD~1")
	base, head := set.Trees[0], set.Trees[1]
	assert.Len(t, head.Root, len(base.Root))
	changed, err := Changed(base, head)
	require.NoError(t, err)
	assert.Equal(t, []string{"module/.gitattributes", "module/cmd/main.go", "module/link", "module/untracked.txt"}, changed)
	assert.Equal(t, []string{"first", "unstaged"}, outputs(t, set, "./cmd"))

	require.NoError(t, set.Setup(t.Context(), "git describe --tags > version && echo written > link && git add --all && mkdir -p a/b && chmod 500 a"))
	assert.Equal(t, "v1.0.0\n", contents(t, base.Dir)["version"])
	assert.Equal(t, "written\n", contents(t, head.Dir)["untracked.txt"])
	set.Close()
	assert.NoDirExists(t, set.dir)
	assert.Equal(t, before, contents(t, root), "files, index and refs")
}

func TestACommittedLinkLeadsIntoItsOwnCopy(t *testing.T) {
	root := newRepository(t)
	require.NoError(t, os.Symlink(filepath.Join(root, "module", "cmd", "main.go"), "link"))
	commit(t, ".")
	write(t, "cmd/main.go", prints("later"))

	for i, tree := range copies(t, "HEAD").Trees {
		text, err := os.ReadFile(filepath.Join(tree.Dir, "link"))
		require.NoError(t, err)
		assert.Equal(t, prints([]string{"unstaged", "later"}[i]), string(text))
	}
}

func TestBuildErrors(t *testing.T) {
	root := newRepository(t)
	write(t, "lib/lib.go", "package lib\n")
	write(t, "cmd/main.go", "package main\nfunc main() { undefined() }\n")
	head := copies(t, "HEAD").Trees[1]
	for pkg, want := range map[string]string{
		filepath.Join(root, "module", "cmd"): "absolute path",
		"./lib":                              "main package",
		"./cmd":                              "undefined: undefined",
	} {
		_, err := head.Build(t.Context(), pkg)
		assert.ErrorContains(t, err, want)
	}
}

// Such is a user's own acp-bench: in a module of its own, which needs one beside the repository.
func TestAProgramIsBuiltInTheModuleThatHoldsIt(t *testing.T) {
	root := newRepository(t)
	write(t, filepath.Join(root, "..", "lib", "go.mod"), "module example.com/lib\n")
	write(t, filepath.Join(root, "..", "lib", "lib.go"), "package lib\nconst Word = \"outside\"\n")
	write(t, "../own/go.mod", "module example.com/m/own\ngo 1.26\nrequire example.com/lib v0.0.0\nreplace example.com/lib => ../../lib\n")
	says := func(word string) string {
		return "package main\nimport \"example.com/lib\"\nfunc main() { print(lib.Word, \"" + word + "\") }\n"
	}
	write(t, "../own/main.go", says(" before"))
	commit(t, "..")
	write(t, "../own/main.go", says(" after"))

	set := copies(t, "HEAD")
	for _, pkg := range []string{"example.com/lib", "example.com/m/absent", "fmt"} {
		assert.False(t, set.EnterModuleOf(t.Context(), pkg), pkg)
	}
	require.True(t, set.EnterModuleOf(t.Context(), "example.com/m/own"))
	assert.Equal(t, []string{"outside before", "outside after"}, outputs(t, set, "example.com/m/own"))
}

func TestEachSideHasItsOwnSubmodules(t *testing.T) {
	root := newRepository(t)
	corpus := filepath.Join(root, "..", "corpus")
	write(t, filepath.Join(corpus, "in.txt"), "old")
	runGit(t, "init", "--quiet", corpus)
	commit(t, corpus)
	runGit(t, "submodule", "--quiet", "add", corpus, "kept")
	runGit(t, "submodule", "--quiet", "add", "--name", "other", corpus, "removed")
	runGit(t, "submodule", "--quiet", "add", corpus, "alone/in/its/folder")
	commit(t, "..")
	runGit(t, "rm", "--quiet", "removed")
	write(t, "kept/in.txt", "new")
	commit(t, "kept")
	write(t, "kept/.gitignore", "*.bin\n")
	write(t, "kept/made.bin", "ignored")
	before := contents(t, root)

	set := copies(t, "HEAD")
	require.NoError(t, set.SetupWithIgnored(t.Context(), ""))
	base, head := contents(t, set.Trees[0].Dir), contents(t, set.Trees[1].Dir)
	assert.Equal(t, []string{"old", "old", "ignored"}, []string{base["kept/in.txt"], base["removed/in.txt"], base["kept/made.bin"]})
	assert.Equal(t, []string{"new", "", "ignored"}, []string{head["kept/in.txt"], head["removed/in.txt"], head["kept/made.bin"]})
	assert.Equal(t, []string{"old", "old"}, []string{base["alone/in/its/folder/in.txt"], head["alone/in/its/folder/in.txt"]})
	assert.Equal(t, before, contents(t, root))
}

func TestIgnoredFilesComeWithoutPrograms(t *testing.T) {
	newRepository(t)
	write(t, "once.txt", "tracked")
	commit(t, ".")
	runGit(t, "rm", "--quiet", "--cached", "once.txt")
	write(t, ".gitignore", "/out\n/huge\n/go.work\n/once.txt\n")
	for name, text := range map[string]string{"go.work": "use .", "once.txt": "made", "out/corpus": "data", "out/tool": "\x7fELF", "out/tool.sh": "#!/bin/sh", "huge/file": ""} {
		write(t, name, text)
	}
	require.NoError(t, os.Truncate("huge/file", maxIgnoredBytes+1))

	set := copies(t, "HEAD")
	assert.NoFileExists(t, filepath.Join(set.Trees[1].Dir, "go.work"))
	require.NoError(t, set.SetupWithIgnored(t.Context(), ""))
	for i, tree := range set.Trees {
		files := contents(t, tree.Dir)
		assert.Equal(t, []string{"use .", "data", []string{"tracked", "made"}[i]}, []string{files["go.work"], files["out/corpus"], files["once.txt"]})
		assert.Equal(t, []string{"module/huge", "module/out/tool", "module/out/tool.sh"}, set.LeftOut)
		assert.NoFileExists(t, filepath.Join(tree.Dir, "out", "tool"))
	}
}

func TestAnIgnoredFileIsBuiltInOnlyIfTheChangeCannotHaveMadeIt(t *testing.T) {
	const main, embeds = "package main\nfunc main() {}\n", "package main\nimport _ \"embed\"\n//go:embed made.txt\nvar made string\n"
	for name, c := range map[string]struct {
		files        map[string]string // of the working tree
		setup, cause string
	}{
		"a function and a test":     {files: map[string]string{"cmd/main.go": main + "// Prose.\nfunc more() {}\n", "a_test.go": "package m\n"}},
		"a type":                    {files: map[string]string{"cmd/main.go": main + "type T int\n"}, cause: "main.go"},
		"a directive":               {files: map[string]string{"cmd/main.go": main + "//go:generate gen 2\n"}, cause: "main.go"},
		"another program":           {files: map[string]string{"gen/gen.go": main}, cause: "gen.go"},
		"a generator in the folder": {files: map[string]string{"cmd/gen.go": "//go:build ignore\n\n" + main}, cause: "gen.go"},
		"only the source made":      {files: map[string]string{"input": "2"}, setup: "cp made.in cmd/made.go", cause: "made.txt"},
		"made only if missing or old": {
			files: map[string]string{"input": "2"},
			setup: "test -e cmd/made.go || cp made.in cmd/made.go; test cmd/made.txt -nt go.mod || touch cmd/made.txt",
		},
		"what the setup leaves is no change": {setup: "pwd > where"},
	} {
		t.Run(name, func(t *testing.T) {
			newRepository(t)
			for name, text := range map[string]string{".gitignore": "made.*\n", "cmd/main.go": main, "cmd/made.go": embeds, "cmd/made.txt": "1", "made.in": embeds, "cmd/gen.go": "//go:build ignore\n\npackage main\n"} {
				write(t, name, text)
			}
			commit(t, ".")
			for name, text := range c.files {
				write(t, name, text)
			}
			set := copies(t, "HEAD")
			require.NoError(t, set.SetupWithIgnored(t.Context(), c.setup))
			listed, err := set.Trees[1].List(t.Context(), "./cmd")
			require.NoError(t, err)
			if err := set.Trees[1].CheckGenerated(slices.Collect(maps.Values(listed))); c.cause == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.cause)
			}
		})
	}
}

func TestSetupMayFetchFromTheWorkingTreeOnlyWhatACopyLacks(t *testing.T) {
	root := newRepository(t)
	write(t, ".gitignore", "corpus\n")
	write(t, "corpus", "data")
	set := copies(t, "HEAD")
	assert.NoError(t, set.Setup(t.Context(), "cp '"+root+"/module/corpus' ."))
	assert.ErrorContains(t, set.Setup(t.Context(), "cp '"+root+"/module/cmd/main.go' ."), "working tree's code")
}

func TestALinkToTheRootIsNoSubmodule(t *testing.T) {
	newRepository(t)
	require.NoError(t, os.Symlink("..", "root"))
	commit(t, ".")
	set := copies(t, "HEAD")
	require.NoError(t, set.SetupWithIgnored(t.Context(), ""))
	target, err := os.Readlink(filepath.Join(set.Trees[1].Dir, "root"))
	require.NoError(t, err)
	assert.Equal(t, "..", target)
}

func TestEachSideRunsWhatItInstalled(t *testing.T) {
	newRepository(t)
	t.Setenv("GOBIN", t.TempDir())
	set := copies(t, "HEAD")
	require.NoError(t, set.Setup(t.Context(), "go install -buildvcs=false ./cmd"))
	for i, tree := range set.Trees {
		said, err := tree.Command(t.Context(), tree.Dir, "cmd").CombinedOutput()
		require.NoError(t, err)
		assert.Equal(t, []string{"second", "unstaged"}[i], string(said))
	}
	stale := filepath.Join(os.Getenv("GOBIN"), "cmd")
	write(t, stale, "installed long ago")
	assert.NoError(t, set.CheckCommand(t.Context(), []string{"cmd", stale}), "it is only data")
	require.NoError(t, errors.Join(os.Chmod(stale, 0o777), os.Chtimes(stale, borrowed, borrowed)))
	assert.NoError(t, set.CheckCommand(t.Context(), []string{"cmd"}))
	assert.ErrorContains(t, set.CheckCommand(t.Context(), []string{stale}), "without a folder")
}

func TestNothingIsCopiedThroughALink(t *testing.T) {
	newRepository(t)
	outside := t.TempDir()
	require.NoError(t, os.Symlink(outside, "data"))
	commit(t, ".")
	runGit(t, "rm", "--quiet", "data")
	write(t, ".gitignore", "/data\n")
	write(t, "data/corpus", "text")

	set := copies(t, "HEAD")
	require.NoError(t, set.SetupWithIgnored(t.Context(), ""))
	assert.Empty(t, contents(t, outside))
	assert.FileExists(t, filepath.Join(set.Trees[1].Dir, "data", "corpus"))
}

func TestASideRunsWhatItsOwnPathNames(t *testing.T) {
	root := newRepository(t)
	other := filepath.Join(root, "..", "other")
	write(t, filepath.Join(other, "go"), "#!/bin/sh\necho another\n")
	require.NoError(t, os.Chmod(filepath.Join(other, "go"), 0o777))
	t.Setenv("VIRTUAL_ENV", filepath.Join(root, ".venv"))
	set, err := Copy(t.Context(), Side{Env: []string{"PATH=" + other}}, Side{Env: []string{"PATH=" + root}})
	require.NoError(t, err)
	defer set.Close()

	said, err := set.Trees[0].Go(t.Context(), "version")
	require.NoError(t, err)
	assert.Equal(t, "another", said)
	_, err = set.Trees[1].Go(t.Context(), "version")
	assert.ErrorIs(t, err, exec.ErrNotFound)
	assert.Contains(t, set.Trees[0].Env, "VIRTUAL_ENV="+filepath.Join(set.Trees[0].Root, ".venv"))
}

func TestAnInterruptLeavesNothing(t *testing.T) {
	newRepository(t)
	set := copies(t, "HEAD")
	ctx, interrupt := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- set.Setup(ctx, `: > "$TMPDIR/made"; sleep 600 & echo $! > pid; wait`) }()
	var pid int
	require.Eventually(t, func() bool {
		text, _ := os.ReadFile(filepath.Join(set.Trees[0].Dir, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid != 0
	}, time.Minute, 10*time.Millisecond)
	assert.FileExists(t, filepath.Join(set.Trees[0].Scratch, "tmp", "made"))

	interrupt()
	require.Error(t, <-done)
	assert.Eventually(t, func() bool {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
		return len(state) == 0 || state[0] == 'Z'
	}, time.Minute, 10*time.Millisecond)
}

func TestCopySaysHowToGetARevision(t *testing.T) {
	root := newRepository(t)
	for _, rev := range []string{"nowhere", "--all", "HEAD:module"} {
		_, err := Copy(t.Context(), Side{Rev: rev})
		assert.ErrorContains(t, err, `run "git fetch"`, rev)
	}

	t.Chdir(t.TempDir())
	_, err := Copy(t.Context(), Side{Rev: "HEAD"})
	assert.ErrorContains(t, err, "needs git and a working tree")

	runGit(t, "clone", "--quiet", "--no-local", "--depth", "1", root, ".")
	_, err = Copy(t.Context(), Side{Rev: "HEAD~1"})
	assert.ErrorContains(t, err, "git fetch --unshallow")
	require.NoError(t, copies(t, "HEAD").Setup(t.Context(), "git log"))
}
