// Package checkout builds Go programs as they stand in the working tree and as
// they stood in a commit. It writes nothing to the repository: not to its files,
// its index or its refs.
package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A Revision is a commit of the repository that holds the current directory.
type Revision struct {
	Hash string
	root string // of the working tree
	dir  string // the current directory, relative to root
}

// Resolve finds the commit that rev names, or says how to get it.
func Resolve(ctx context.Context, rev string) (Revision, error) {
	for _, program := range []string{"git", "go"} {
		if _, err := exec.LookPath(program); err != nil {
			return Revision{}, fmt.Errorf("building a commit needs %s on the PATH; or build both sides yourself, and use --base-cmd and --head-cmd", program)
		}
	}
	where, err := run(ctx, "", nil, "git", "rev-parse", "--is-shallow-repository", "--show-toplevel", "--show-prefix")
	lines := append(strings.Split(where, "\n"), "")
	if err != nil || len(lines) < 3 {
		return Revision{}, fmt.Errorf("--base needs a git working tree (%w); run it in a clone, or use --base-cmd and --head-cmd", err)
	}
	r := Revision{root: lines[1], dir: lines[2]}
	r.Hash, err = run(ctx, "", nil, "git", "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	switch {
	case err == nil:
		return r, nil
	case lines[0] == "true":
		return r, fmt.Errorf(`revision %q is not in this shallow clone; run "git fetch --unshallow", or give actions/checkout "fetch-depth: 0"`, rev)
	}
	return r, fmt.Errorf(`unknown revision %q; check its name, or run "git fetch" and name it as in origin/main`, rev)
}

// A Tree is one side's source.
type Tree struct {
	where   string // ends a sentence, as "in the working tree" does
	root    string
	dir     string   // the current directory's counterpart
	scratch string   // for what is built
	flags   []string // of go build
}

// Unpack returns the commit, which it copies to scratch, and the working tree.
// All that they build goes to scratch too, which is an absolute path.
func (r Revision) Unpack(ctx context.Context, scratch string) (base, head Tree, err error) {
	// Go names a package's folder without links, and it is compared with the root.
	if scratch, err = filepath.EvalSymlinks(scratch); err != nil {
		return base, head, err
	}
	tree := func(side, root, where string) Tree {
		return Tree{where: where, root: root, dir: filepath.Join(root, r.dir), scratch: filepath.Join(scratch, side)}
	}
	base = tree("base", filepath.Join(scratch, "tree"), fmt.Sprintf("at %.12s", r.Hash))
	head = tree("head", filepath.Clean(r.root), "in the working tree")

	// An index of our own keeps git away from the user's. Unlike "git archive",
	// this leaves out no file for its attributes.
	index := []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}
	for _, args := range [][]string{
		{"-c", "core.splitIndex=false", "read-tree", "--no-sparse-checkout", r.Hash},
		{"checkout-index", "--all", "--prefix=" + base.root + "/"},
	} {
		if _, err := run(ctx, r.root, index, "git", args...); err != nil {
			return base, head, fmt.Errorf("cannot unpack %.12s: %w", r.Hash, err)
		}
	}
	if err := os.MkdirAll(base.dir, 0o777); err != nil { // the current directory may be new
		return base, head, err
	}
	base.keepOutsideModules(ctx, head.root)
	if base.canAlign(ctx) && head.canAlign(ctx) {
		base.flags, head.flags = aligned, aligned
	}
	return base, head, nil
}

// aligned starts each function on a cache line. Otherwise an edit to one function
// moves the rest within their lines, which changes the speed of their loops.
var aligned = []string{"-ldflags=-funcalign=64"}

// canAlign reports whether the linker knows the flag, and the user has none that
// it would displace.
func (t Tree) canAlign(ctx context.Context) bool {
	env, _ := run(ctx, t.dir, nil, "go", "env", "GOVERSION", "GOFLAGS")
	release, flags, _ := strings.Cut(env, "\n")
	release, _, _ = strings.Cut(release, " ")
	return version.Compare(release, "go1.25") >= 0 && !strings.Contains(flags, "-ldflags")
}

// Build builds the program pkg, as named from the current directory. It leaves out
// paths and commit stamps, so that the same code is the same binary.
func (t Tree) Build(ctx context.Context, pkg string) (string, error) {
	if err := relative(pkg); err != nil {
		return "", err
	}
	// The build mode makes an error of a package that is not a program.
	return t.compile(ctx, pkg, "subject", "build", "-buildmode=exe", "-trimpath")
}

func relative(pkg string) error {
	if filepath.IsAbs(pkg) { // it would name the working tree's code on both sides
		return fmt.Errorf("%s is an absolute path; name the package from the current directory, as in ./cmd/subject", pkg)
	}
	if strings.HasPrefix(pkg, "-") {
		return fmt.Errorf("%s is not a package; flags for the go command go in GOFLAGS", pkg)
	}
	return nil
}

// compile runs a go command that makes pkg into a program, and returns its path.
func (t Tree) compile(ctx context.Context, pkg, name string, command ...string) (string, error) {
	out := filepath.Join(t.scratch, name)
	if runtime.GOOS == "windows" {
		out += ".exe"
	}
	if _, err := run(ctx, t.dir, nil, "go", slices.Concat(command, t.flags, []string{"-buildvcs=false", "-o", out, pkg})...); err != nil {
		return "", fmt.Errorf("cannot build %s %s: %w", pkg, t.where, err)
	}
	return out, nil
}

// run returns a program's output, or an error that is what it complained of.
func run(ctx context.Context, dir string, env []string, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(string(bytes.TrimSpace(exit.Stderr)))
	}
	return strings.TrimRight(string(out), "\r\n"), err
}
