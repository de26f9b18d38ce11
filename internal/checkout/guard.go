package checkout

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// own returns an error if path lies in the working tree or in another side's copy.
// how says what leads there, and advice what to do about it.
func (t *Tree) own(path, how, advice string) error {
	if !filepath.IsAbs(path) {
		return nil
	}
	roots := map[string]string{t.set.repo.root: "the working tree's code"}
	for _, other := range t.set.Trees {
		roots[other.Root] = "the code of " + other.Name()
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil && strings.HasPrefix(resolved, t.Scratch+string(filepath.Separator)) {
		return nil // even if temporary folders are kept in the working tree
	}
	for root, whose := range roots {
		if name, ok := Within(root, path); ok && root != t.Root {
			return fmt.Errorf("the copy of %s would run %s (%s), through %s; %s", t.Name(), whose, name, how, advice)
		}
	}
	return nil
}

// loaderVariables tell an interpreter or a linker where to find code.
var loaderVariables = []string{
	"PYTHONPATH", "NODE_PATH", "NODE_OPTIONS", "CLASSPATH", "RUBYLIB", "PERL5LIB",
	"LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_LIBRARY_PATH", "GOFLAGS", "UV_PROJECT", "UV_PROJECT_ENVIRONMENT",
}

// manifests can name a dependency by its path.
var manifests = []string{"go.mod", "go.work", "Cargo.toml", "package.json", "pyproject.toml"}

// CheckCommand returns an error if a command, run in any copy once all are set up, would
// take code from the working tree or from another copy. Every side would then be timing
// the same code, and any change would pass.
func (s *Set) CheckCommand(ctx context.Context, words []string) error {
	for _, t := range s.Trees {
		if err := t.checkCommand(ctx, words); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tree) checkCommand(ctx context.Context, words []string) error {
	for _, word := range words {
		for _, path := range pathsIn(word) {
			if err := t.own(path, "a path in its command", "name it from the current directory, and have --setup make what git ignores"); err != nil {
				return err
			}
			if _, inside := Within(t.Root, filepath.Join(t.Dir, path)); !inside && strings.HasPrefix(path, "..") {
				return fmt.Errorf("%s leads out of the repository, to what all sides would share; if that is meant, give its absolute path", path)
			}
		}
	}
	env := append(os.Environ(), t.Env...)
	for _, name := range loaderVariables {
		var value string
		for _, setting := range env {
			if v, ok := strings.CutPrefix(setting, name+"="); ok {
				value = v
			}
		}
		for _, path := range pathsIn(value) {
			if err := t.own(path, name, "unset it, or make it relative"); err != nil {
				return err
			}
		}
	}
	if err := t.checkPrograms(ctx, words); err != nil {
		return err
	}
	return walk(t.Root, t.checkFile)
}

// checkFile looks at a link, as "npm link" makes, or at a manifest.
func (t *Tree) checkFile(path string, d fs.DirEntry) error {
	name, _ := filepath.Rel(t.Root, path)
	if d.Type() == fs.ModeSymlink {
		return t.own(path, "the link "+name, "have --setup install it from the copy")
	}
	if !slices.Contains(manifests, d.Name()) {
		return nil
	}
	text, _ := os.ReadFile(path)
	for _, path := range pathsIn(string(text)) {
		if err := t.own(path, "an absolute path in "+name, "make it relative"); err != nil {
			return err
		}
	}
	return nil
}

var pythonName = regexp.MustCompile(`^(python|pypy)[\d.]*(\.exe)?$`)

// pythonSources prints where Python imports from, and where its packages were installed from.
const pythonSources = `
import importlib.metadata, json, sys, urllib.parse, urllib.request
print(*sys.path, sep="\n")
for package in importlib.metadata.distributions():
    url = urllib.parse.urlparse(json.loads(package.read_text("direct_url.json") or "{}").get("url", ""))
    if url.scheme == "file":
        print(urllib.request.url2pathname(url.path))
`

// checkPrograms looks at the programs that a command names, and at those that they name
// in turn if they are scripts. It asks each Python among them what is installed.
func (t *Tree) checkPrograms(ctx context.Context, words []string) error {
	names := pathsIn(strings.Join(words, " "))
	for _, name := range slices.Concat(words[:1], names) {
		if start := string(firstBytes(t.lookPath(ctx, name))); strings.HasPrefix(start, "#!") || strings.HasSuffix(name, ".sh") {
			names = append(names, pathsIn(start)...)
		}
	}
	names = append(names, words[0])
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		program := t.lookPath(ctx, name)
		if err := t.own(program, "the program "+name, "have --setup make one in each copy, and name it from the current directory"); err != nil {
			return err
		}
		_, inside := Within(t.Scratch, program)
		if info, err := os.Stat(program); err == nil && !inside && info.Mode().IsRegular() && info.Mode()&0o100 != 0 && info.ModTime().After(t.set.made) {
			return fmt.Errorf("--setup wrote %s, which all sides would share; have it build in the current directory", program)
		}
		if !pythonName.MatchString(filepath.Base(name)) {
			continue
		}
		sources, _ := output(t.Command(ctx, t.Dir, program, "-c", pythonSources)) // one that cannot say will not start either
		for source := range strings.Lines(sources) {
			const advice = "have --setup make a virtual environment in each copy, and run its Python"
			if err := t.own(strings.TrimSpace(source), "an editable or local install in "+name, advice); err != nil {
				return err
			}
		}
	}
	return nil
}

// lookPath returns the file that a word of a command names, if there is one.
func (t *Tree) lookPath(ctx context.Context, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	if path := filepath.Join(t.Dir, name); exists(path) {
		return path
	}
	// A program of the working tree's that the copy lacks is not made up for by a namesake
	// further down the PATH, such as the system's Python with a released SDK.
	if path, err := exec.LookPath(name); err == nil && !exists(t.redirect(path)) {
		return path
	}
	if path := t.Command(ctx, t.Dir, name).Path; filepath.IsAbs(path) {
		return path
	}
	return ""
}

// pathsIn splits a text wherever a path may begin or end, as in --import=/a/b or A="/a:/b".
// A path may have spaces in it, so each part counts both whole and word by word.
func pathsIn(text string) (paths []string) {
	parts := strings.FieldsFunc(text, func(r rune) bool { return r == filepath.ListSeparator || strings.ContainsRune("=\"';,!>\n", r) })
	for _, part := range parts {
		paths = append(append(paths, strings.TrimSpace(part)), strings.Fields(part)...)
	}
	return paths
}
