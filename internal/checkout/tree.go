package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/acp-bench/acp-bench/internal/driver/tree"
	"github.com/acp-bench/acp-bench/internal/mask"
)

// A Tree is the copy of one side. Anything may be written to it.
type Tree struct {
	Side    Side
	Name    string   // what to call it in a report
	Root    string   // the repository's counterpart
	Dir     string   // the current directory's counterpart
	Scratch string   // for what is built
	Env     []string // to add to the environment of whatever runs in it
	// Own has the folder of each of the repository's packages that [Tree.List] last found,
	// by import path.
	Own map[string]string

	set *Set
}

// Getenv returns the value that a variable has for whatever runs in the copy.
func (t *Tree) Getenv(name string) string {
	for _, setting := range slices.Backward(t.Env) {
		if value, ok := strings.CutPrefix(setting, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}

// Command returns a command in the side's environment. Start it with [Run].
func (t *Tree) Command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), t.Env...)
	tree.FollowPath(cmd)
	return cmd
}

// Setup runs a shell command, if there is one, in each copy's Dir.
func (s *Set) Setup(ctx context.Context, command string) error {
	if command == "" {
		return nil
	}
	shell, flag := "sh", "-c"
	if runtime.GOOS == "windows" {
		shell, flag = "cmd", "/c"
	}
	for _, t := range s.Trees {
		// What a copy lacks, such as a large corpus that git ignores, may be fetched.
		twins := slices.DeleteFunc(pathsIn(command), func(path string) bool { return !exists(t.redirect(path)) || isBorrowed(t.redirect(path)) })
		if err := t.own("a path in --setup; name it from the current directory, or name only what git ignores in it", twins...); err != nil {
			return err
		}
		var said bytes.Buffer
		cmd := t.Command(ctx, t.Dir, shell, flag, command)
		cmd.Stdout, cmd.Stderr = &said, &said
		if err := Run(cmd); err != nil {
			const shown = 20 // an installer's complaint comes last
			lines := strings.Split(strings.TrimSpace(said.String()), "\n")
			tail := strings.Join(lines[max(0, len(lines)-shown):], "\n")
			return &BuildError{t, fmt.Errorf("--setup failed in %s: %w\n%s", t.Name, err, mask.Text(tail, slices.Concat(t.Env, cmd.Args)...))}
		}
	}
	return nil
}

// A BuildError says that one side's own code could not be built or set up.
type BuildError struct {
	Tree *Tree
	Err  error
}

func (e *BuildError) Error() string { return e.Err.Error() }

// Run runs a command that was made with a context. None of its children outlives it,
// whether it ends or the context does.
func Run(cmd *exec.Cmd) error {
	cmd.Cancel = func() error { tree.Kill(cmd.Process); return nil }
	cmd.WaitDelay = time.Second // a child that is left may hold its output open
	release, err := tree.Start(cmd, false)
	if err != nil {
		return err
	}
	defer release()
	if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// output returns what a command prints, or an error that is what it complained of.
func output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := Run(cmd)
	if err != nil && stderr.Len() > 0 {
		err = errors.New(strings.TrimSpace(stderr.String()))
	}
	return strings.TrimRight(stdout.String(), "\r\n"), err
}
