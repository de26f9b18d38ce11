package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// copyRevision copies the commit that the side names, or says how to get it.
func (t *Tree) copyRevision(ctx context.Context) error {
	root, rev := t.set.root, t.Side.Rev
	hash, err := git(ctx, root, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	if err != nil {
		if shallow, _ := git(ctx, root, "rev-parse", "--is-shallow-repository"); shallow == "true" {
			return fmt.Errorf(`revision %q is not in this shallow clone; run "git fetch --unshallow", or give actions/checkout "fetch-depth: 0"`, rev)
		}
		return fmt.Errorf(`unknown revision %q; check its name, or run "git fetch" and name it as in origin/main`, rev)
	}
	t.Name = fmt.Sprintf("%s (%.12s)", rev, hash)
	if err := copyCommit(ctx, root, t.Root, hash); err != nil {
		return fmt.Errorf("cannot copy %s: %w", rev, err)
	}
	return walk(t.Root, func(path string, _ fs.DirEntry) error {
		if target, err := os.Readlink(path); err == nil {
			return errors.Join(os.Remove(path), os.Symlink(t.redirect(target), path))
		}
		return nil
	})
}

// copyCommit writes a commit of the repository at from into the folder to, with its submodules.
func copyCommit(ctx context.Context, from, to, hash string) error {
	if err := borrowHistory(ctx, from, to, hash); err != nil {
		return err
	}
	// Unlike "git archive", this leaves out no file for its attributes. It runs in the
	// user's repository, for the sake of its filters, such as LFS.
	if err := withIndexOf(ctx, from, to, "checkout-index", "--all", "--index"); err != nil {
		return err
	}
	entries, err := gitList(ctx, from, "--work-tree="+to, "ls-tree", "-z", "-r", "-d", "--full-tree", hash)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		link, ok := strings.CutPrefix(entry, "160000 commit ")
		if !ok {
			continue
		}
		hash, path, _ := strings.Cut(link, "\t")
		module := filepath.Join(from, path)
		if !exists(filepath.Join(module, ".git")) {
			// Git keeps the history of a submodule that has since been removed.
			module, _ = git(ctx, from, "rev-parse", "--path-format=absolute", "--git-path", "modules/"+submoduleName(ctx, to, path))
			if !exists(module) || exists(filepath.Join(from, path)) {
				continue // the working tree does without it too
			}
		}
		if err := copyCommit(ctx, module, filepath.Join(to, path), hash); err != nil {
			return fmt.Errorf(`submodule %s: %w; try "git fetch" in it`, path, err)
		}
	}
	return nil
}

// submoduleName returns what the repository at root calls the submodule at path.
func submoduleName(ctx context.Context, root, path string) string {
	key, _ := git(ctx, root, "config", "--file=.gitmodules", "--name-only", "--fixed-value", "--get-regexp", `\.path$`, path)
	return cmp.Or(strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path"), path)
}

// borrowHistory makes to a repository at the given commit, which reads the objects of
// the one at from. Builds often ask git for a version, or for the top folder.
func borrowHistory(ctx context.Context, from, to, hash string) error {
	if err := os.MkdirAll(to, 0o777); err != nil {
		return err
	}
	tree := "--work-tree=" + to
	about, err := git(ctx, from, tree, "rev-parse", "--path-format=absolute", "--git-common-dir", "--show-object-format")
	if err != nil {
		return err
	}
	common, format, _ := strings.Cut(about, "\n")
	if _, err := git(ctx, "", "init", "--quiet", "--template=", "--object-format="+format, to); err != nil {
		return err
	}
	tags, _ := git(ctx, from, tree, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
	cuts, _ := os.ReadFile(filepath.Join(common, "shallow"))
	for name, text := range map[string]string{
		"HEAD":                    hash,
		"packed-refs":             tags,
		"shallow":                 strings.TrimSpace(string(cuts)),
		"objects/info/alternates": filepath.Join(common, "objects"),
	} {
		if text == "" {
			continue
		}
		if err := os.WriteFile(filepath.Join(to, ".git", name), []byte(text+"\n"), 0o666); err != nil {
			return err
		}
	}
	return withIndexOf(ctx, from, to, "read-tree", "--no-sparse-checkout", hash)
}

// withIndexOf runs git in the repository at from, on the index and the files of to.
func withIndexOf(ctx context.Context, from, to string, args ...string) error {
	settings := []string{"--work-tree=" + to, "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "submodule.recurse=false"}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	cmd.Dir = from
	cmd.Env = append(cmd.Environ(), "GIT_INDEX_FILE="+filepath.Join(to, ".git", "index"))
	_, err := output(cmd)
	return err
}

// copyWorkingTree copies the files that git tracks, or would add, from the repository
// or submodule in the folder dir of the working tree.
func (t *Tree) copyWorkingTree(ctx context.Context, dir string) error {
	from, to := filepath.Join(t.set.root, dir), filepath.Join(t.Root, dir)
	if hash, err := git(ctx, from, "rev-parse", "--verify", "--quiet", "HEAD"); err == nil {
		if err := borrowHistory(ctx, from, to, hash); err != nil {
			return err
		}
	}
	names, err := gitList(ctx, from, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	for _, name := range names {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			break
		}
		if isRepository(from, name) {
			err = t.copyWorkingTree(ctx, filepath.Join(dir, name))
		} else {
			err = t.CopyFrom(t.set.root, filepath.Join(dir, name))
		}
	}
	return err
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	return output(cmd)
}

// gitList returns the entries that a git command prints under -z.
func gitList(ctx context.Context, dir string, args ...string) ([]string, error) {
	text, err := git(ctx, dir, args...)
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 }), err
}
