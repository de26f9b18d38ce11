package record

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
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

// Write stores run in dir, whole or not at all, and sets its Format and ID. Its
// commands are masked first. If report is not nil, it is then called to add to the
// folder, and if it fails the run is kept all the same.
//
// If dir cannot take the run after all, as when it has been filled since [Reserve],
// the run is kept beside it or among the temporary files, and the error says where.
func Write(dir string, run *Run, report func(dir string) error) error {
	run.mask()
	files, err := encode(run)
	if err != nil {
		return fmt.Errorf("cannot write a run to %s: %w", dir, err)
	}
	// Runs in a folder that the user never asked for should not dirty their repository.
	if filepath.Dir(dir) == ResultsDir && os.Mkdir(ResultsDir, 0o777) == nil {
		_ = os.WriteFile(filepath.Join(ResultsDir, ".gitignore"), []byte("*\n"), 0o666) // the run matters more
	}
	if err = store(dir, files); err == nil {
		return addReport(dir, report)
	}
	err = fmt.Errorf("cannot write a run to %s: %w", dir, Cause(err))
	abs, _ := filepath.Abs(dir) // at worst, the spare is in the working directory
	for _, spare := range []string{abs + "-" + tag(), filepath.Join(os.TempDir(), "acp-bench-run-"+tag())} {
		if store(spare, files) == nil {
			return errors.Join(fmt.Errorf("%w; this run is in %s instead", err, spare), addReport(spare, report))
		}
	}
	return err
}

// store fills dir, which must be new or empty. The stage's fixed name is the lock
// against another writer.
func store(dir string, files map[string][]byte) error {
	stage := filepath.Join(dir, partial)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := os.Mkdir(stage, 0o777); errors.Is(err, fs.ErrExist) {
		return errTaken
	} else if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 1 {
		return cmp.Or(err, errTaken)
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(stage, name), data, 0o666); err != nil {
			return err
		}
	}
	// A folder is not a run until it has its run.json, so that goes last.
	for _, name := range []string{BenchFile, ReferenceFile, RunFile} {
		if err := os.Rename(filepath.Join(stage, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func addReport(dir string, report func(dir string) error) error {
	if report == nil {
		return nil
	}
	if err := report(dir); err != nil {
		return fmt.Errorf("the run is saved in %s, but not its report: %w; \"acp-bench report\" makes that again", dir, err)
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
