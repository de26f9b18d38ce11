package record

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/acp-bench/acp-bench/internal/lists"
)

// The files of a run folder.
const (
	RunFile       = "run.json"
	BenchFile     = "bench.txt"
	ReferenceFile = "reference.txt"
	ProfilesFile  = "profiles/profiles.json"
)

// ResultsDir is where runs go unless the user says otherwise.
const ResultsDir = "results"

// partial begins the name of a folder that is still being written.
const partial = ".partial"

var errTaken = errors.New("it is not empty, and a run is never written over anything")

// Reserve returns the folder for a run that starts now: out, or else a new
// dated folder under [ResultsDir]. It proves that [Write] could write there,
// and leaves nothing on disk.
func Reserve(out string, now time.Time) (dir string, err error) {
	dir = filepath.Clean(out)
	if out == "" {
		// The tag keeps apart runs that start in the same second.
		dir = filepath.Join(ResultsDir, now.UTC().Format("2006-01-02-150405-")+tag())
	}
	if err := probe(dir); err != nil {
		return "", fmt.Errorf("cannot write a run to %s: %w; name a new or empty folder with --out", dir, Cause(err))
	}
	return dir, nil
}

func probe(dir string) error {
	entries, err := os.ReadDir(dir)
	if len(entries) > 0 {
		return errTaken
	}
	for errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		if _, err := os.Lstat(dir); err == nil {
			return fmt.Errorf("%s is a link to nowhere", dir)
		}
		dir = filepath.Dir(dir)
		_, err = os.Stat(dir)
	}
	if err != nil {
		return err
	}
	trial := filepath.Join(dir, partial+"-"+tag())
	if err := os.Mkdir(trial, 0o777); err != nil {
		return err
	}
	return os.Remove(trial)
}

// Write stores run in dir, whole or not at all, and sets its Format and ID.
// If extra is not nil, it is then called to add files to the folder, which is
// still under a temporary name.
//
// If dir has been filled since [Reserve], the run is kept in a folder beside it,
// and the error says which.
func Write(dir string, run *Run, extra func(dir string) error) error {
	dir = filepath.Clean(dir)
	files, err := encode(run)
	if err != nil {
		return fmt.Errorf("cannot write a run to %s: %w", dir, err)
	}
	fill := func(stage string) error {
		for name, data := range files {
			if err := os.WriteFile(filepath.Join(stage, name), data, 0o666); err != nil {
				return err
			}
		}
		if extra == nil {
			return nil
		}
		return extra(stage)
	}

	if info, statErr := os.Stat(dir); statErr == nil && info.IsDir() {
		err = writeInto(dir, fill)
	} else {
		err = writeNew(dir, fill)
	}
	if errors.Is(err, errTaken) {
		if abs, absErr := filepath.Abs(dir); absErr == nil {
			if spare := abs + "-" + tag(); writeNew(spare, fill) == nil {
				err = fmt.Errorf("%w; this run is in %s instead", err, spare)
			}
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write a run to %s: %w", dir, err)
	}
	return nil
}

// writeNew makes dir appear in one rename, which fails if a rival got there first.
func writeNew(dir string, fill func(stage string) error) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	stage := filepath.Join(filepath.Dir(dir), partial+"-"+tag())
	if err := os.Mkdir(stage, 0o777); err != nil { // MkdirTemp would shut other users out
		return err
	}
	defer os.RemoveAll(stage)
	if err := fill(stage); err != nil {
		return err
	}
	err := os.Rename(stage, dir)
	if _, statErr := os.Lstat(dir); err != nil && statErr == nil {
		return errTaken
	}
	return err
}

// writeInto fills an empty folder that cannot be replaced, since it may be a
// mount point or a shell's working directory. The stage's fixed name is the lock.
func writeInto(dir string, fill func(stage string) error) error {
	stage := filepath.Join(dir, partial)
	if err := os.Mkdir(stage, 0o777); errors.Is(err, fs.ErrExist) {
		return errTaken
	} else if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	if entries, err := os.ReadDir(dir); err != nil {
		return err
	} else if len(entries) > 1 {
		return errTaken
	}
	if err := fill(stage); err != nil {
		return err
	}

	entries, err := os.ReadDir(stage)
	if err != nil {
		return err
	}
	names := lists.Map(entries, fs.DirEntry.Name)
	// A folder is not a run until it has its run.json, so that goes last.
	names = append(slices.DeleteFunc(names, func(name string) bool { return name == RunFile }), RunFile)
	for i, name := range names {
		if err := os.Rename(filepath.Join(stage, name), filepath.Join(dir, name)); err != nil {
			for _, moved := range names[:i] {
				err = errors.Join(err, os.RemoveAll(filepath.Join(dir, moved)))
			}
			return err
		}
	}
	return nil
}

func tag() string { return strings.ToLower(rand.Text()[:5]) }

// Cause strips the operation and path from err, for a message that names the path itself.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
