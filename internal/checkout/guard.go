package checkout

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// own returns an error if any of paths lies in the working tree or in another side's copy.
// how says what leads there, and what to do about it.
func (t *Tree) own(how string, paths ...string) error {
	for _, path := range paths {
		if resolved, _ := filepath.EvalSymlinks(path); strings.HasPrefix(resolved, t.Scratch) {
			continue // even if temporary folders are kept in the working tree
		}
		for _, other := range t.set.Trees {
			if name, ok := Within(other.Root, path); ok && other != t {
				return fmt.Errorf("the copy of %s would run the code of %s (%s), through %s", t.Name, other.Name, name, how)
			}
		}
		if name, ok := Within(t.set.root, path); ok {
			return fmt.Errorf("the copy of %s would run the working tree's code (%s), through %s", t.Name, name, how)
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
	paths := pathsIn(strings.Join(words, "\n"))
	for _, t := range s.Trees {
		if err := cmp.Or(t.checkPaths(paths), walk(t.Root, t.checkFile)); err != nil {
			return err
		}
		if err := t.checkPrograms(ctx, words[0], paths); err != nil { // last, since it runs some
			return err
		}
	}
	return nil
}

// checkPaths looks at the paths in a command, and at those in its environment.
func (t *Tree) checkPaths(paths []string) error {
	err := t.own("a path in its command; name it from the current directory, and have --setup make what git ignores", paths...)
	for _, path := range paths {
		if _, inside := Within(t.Root, filepath.Join(t.Dir, path)); !inside && strings.HasPrefix(path, "..") {
			return fmt.Errorf("%s leads out of the repository, to what all sides would share; if that is meant, give its absolute path", path)
		}
	}
	for _, name := range loaderVariables {
		err = cmp.Or(err, t.own(name+"; unset it, or make it relative", pathsIn(t.Getenv(name))...))
	}
	return err
}

// checkFile looks at a link, as "npm link" makes, or at a manifest.
func (t *Tree) checkFile(path string, d fs.DirEntry) error {
	name, _ := filepath.Rel(t.Root, path)
	if d.Type() == fs.ModeSymlink {
		return t.own("the link "+name+"; have --setup install it from the copy", path)
	}
	if !slices.Contains(manifests, d.Name()) {
		return nil
	}
	text, _ := os.ReadFile(path)
	return t.own("an absolute path in "+name+"; make it relative", pathsIn(string(text))...)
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
func (t *Tree) checkPrograms(ctx context.Context, first string, paths []string) error {
	names := append([]string{first}, paths...)
	for _, name := range names { // as they were before the loop
		if start := firstBytes(t.lookPath(ctx, name)); strings.HasPrefix(start, "#!") || strings.HasSuffix(name, ".sh") {
			names = append(names, pathsIn(start)...)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		program := t.lookPath(ctx, name)
		if err := t.own("the program "+name+"; have --setup make one in each copy, and name it from the current directory", program); err != nil {
			return err
		}
		_, inside := Within(t.Scratch, program)
		info, err := os.Stat(program)
		shared := err == nil && !inside && info.Mode().IsRegular() && info.Mode()&0o100 != 0
		if shared && info.ModTime().After(t.set.made) {
			return fmt.Errorf("--setup wrote %s, which all sides would share; have it build in the current directory", program)
		}
		if shared && filepath.IsAbs(name) && exists(t.Program(filepath.Join("bin", filepath.Base(name)))) {
			return fmt.Errorf("%s is not the one that --setup installed for each side; name the program without a folder", name)
		}
		if !pythonName.MatchString(filepath.Base(name)) {
			continue
		}
		sources, _ := output(t.Command(ctx, t.Dir, program, "-c", pythonSources)) // one that cannot say will not start either
		how := "an editable or local install in " + name + "; have --setup make a virtual environment in each copy, and run its Python"
		if err := t.own(how, strings.FieldsFunc(sources, unicode.IsControl)...); err != nil {
			return err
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
