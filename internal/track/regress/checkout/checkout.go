// Package checkout builds a Go program as it stands in the working tree and as
// it stood in a commit. It writes nothing to the repository: not to its files,
// its index or its refs.
package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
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

// BuildBoth builds pkg, as named from the current directory, from the commit and
// from the working tree. All that it makes is in scratch, an absolute path.
func (r Revision) BuildBoth(ctx context.Context, pkg, scratch string) (base, head string, err error) {
	if filepath.IsAbs(pkg) { // it would name the working tree's code on both sides
		return "", "", fmt.Errorf("%s is an absolute path; name the package from the current directory, as in ./cmd/subject", pkg)
	}
	// An index of our own keeps git away from the user's. Unlike "git archive",
	// this leaves out no file for its attributes.
	tree := filepath.Join(scratch, "tree")
	index := []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}
	for _, args := range [][]string{
		{"-c", "core.splitIndex=false", "read-tree", "--no-sparse-checkout", r.Hash},
		{"checkout-index", "--all", "--prefix=" + tree + "/"},
	} {
		if _, err := run(ctx, r.root, index, "git", args...); err != nil {
			return "", "", fmt.Errorf("cannot unpack %.12s: %w", r.Hash, err)
		}
	}

	if head, err = build(ctx, filepath.Join(r.root, r.dir), pkg, filepath.Join(scratch, "head")); err != nil {
		return "", "", fmt.Errorf("cannot build %s in the working tree: %w", pkg, err)
	}
	if base, err = build(ctx, filepath.Join(tree, r.dir), pkg, filepath.Join(scratch, "base")); err != nil {
		return "", "", fmt.Errorf("cannot build %s at %.12s: %w", pkg, r.Hash, err)
	}
	return base, head, nil
}

// InMainModule reports whether pkg belongs to the module of the current directory.
func InMainModule(ctx context.Context, pkg string) bool {
	modules, _ := run(ctx, "", nil, "go", "list", "-m") // outside a module there are none
	return slices.ContainsFunc(strings.Fields(modules), func(module string) bool { return strings.HasPrefix(pkg, module+"/") })
}

// build leaves out paths and commit stamps, so that the same code is the same binary.
// The build mode makes an error of a package that is not a program.
func build(ctx context.Context, dir, pkg, out string) (string, error) {
	if runtime.GOOS == "windows" {
		out += ".exe"
	}
	_, err := run(ctx, dir, nil, "go", "build", "-buildmode=exe", "-trimpath", "-buildvcs=false", "-o", out, "--", pkg)
	return out, err
}

// run returns a program's output, or an error that is what it complained of.
func run(ctx context.Context, dir string, env []string, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(string(bytes.TrimSpace(exit.Stderr)))
	}
	return strings.TrimRight(string(out), "\r\n"), err
}
