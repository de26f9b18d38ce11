package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/textfile"
)

// Read loads the run in a folder, which may also be named by its run.json.
// Damage that leaves the run readable is reported in its Warnings.
func Read(dir string) (*Run, error) {
	info, err := os.Stat(dir)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot read the run %s: %w", dir, Cause(err))
	case !info.IsDir() && filepath.Base(dir) == RunFile:
		dir = filepath.Dir(dir)
	case !info.IsDir():
		return nil, fmt.Errorf("%s is a file; name the folder that holds a run's %s", dir, RunFile)
	}
	run, meta, err := readHeader(dir)
	if err != nil {
		return nil, err
	}
	bench, err := run.readSeries(dir, BenchFile)
	if err != nil {
		return nil, err
	}
	reference, err := run.readSeries(dir, ReferenceFile)
	if errors.Is(err, fs.ErrNotExist) {
		run.warn("%s has no %s", dir, ReferenceFile)
	} else if err != nil {
		return nil, err
	}
	if digest(meta, bench, reference) != run.ID {
		run.warn("%s was changed after it was written: its data does not match its id", dir)
	}
	if err := run.readProfiles(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		run.warn("the profiles in %s are left out: %v", dir, err)
	}
	run.migrate()
	return run, nil
}

// ReadHeader loads a folder's run.json alone: the run has no samples, and no warnings.
func ReadHeader(dir string) (*Run, error) {
	run, _, err := readHeader(dir)
	return run, err
}

func readHeader(dir string) (run *Run, meta []byte, err error) {
	path := filepath.Join(dir, RunFile)
	meta, err = readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("%s has no %s; name a folder that \"acp-bench run\" wrote", dir, RunFile)
	} else if err != nil {
		return nil, nil, err
	}
	run = new(Run)
	switch err := json.Unmarshal(meta, run); {
	case run.Format > Format: // which may be why the rest does not fit
		return nil, nil, fmt.Errorf("%s has format %d, and this acp-bench reads up to format %d; use a newer acp-bench", path, run.Format, Format)
	case err != nil:
		return nil, nil, fmt.Errorf("%s is damaged: %w", path, err)
	case run.Format < 1:
		return nil, nil, fmt.Errorf("%s has no format version, so acp-bench did not write it", path)
	}
	return run, meta, nil
}

// readSeries adds the series of one file, and returns its text.
func (r *Run) readSeries(dir, file string) ([]byte, error) {
	path := filepath.Join(dir, file)
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	byName := map[string]*Series{}
	var all []*Series
	lines := benchfmt.NewReader(bytes.NewReader(text), path)
	for lines.Scan() {
		switch line := lines.Result().(type) {
		case *benchfmt.SyntaxError:
			// Skipping the line would pair the later rounds wrongly.
			return nil, fmt.Errorf("%w; restore the file or run again", line)
		case *benchfmt.Result:
			name := strings.TrimSuffix(string(line.Name), r.Machine.suffix())
			cell, contender, nameErr := matrix.ParseName(name)
			sample, err := sampleOf(line)
			if err := cmp.Or(nameErr, err); err != nil {
				_, n := line.Pos()
				return nil, fmt.Errorf("%s:%d: %w; restore the file or run again", path, n, err)
			}
			if byName[name] == nil {
				byName[name] = &Series{Contender: contender, Cell: cell, Reference: file == ReferenceFile}
				all = append(all, byName[name])
			}
			byName[name].Samples = append(byName[name].Samples, sample)
		}
	}
	for _, s := range all {
		r.Series = append(r.Series, *s)
		if len(s.Samples) < r.Rounds {
			r.warn("%s has %d of the %d rounds of %s", path, len(s.Samples), r.Rounds, matrix.Name(s.Cell, s.Contender))
		}
	}
	return text, lines.Err()
}

func sampleOf(line *benchfmt.Result) (Sample, error) {
	sample := Sample{Iterations: line.Iters, Values: map[Unit]float64{}}
	for _, v := range line.Values {
		if v.OrigUnit != "" {
			v.Value, v.Unit = v.OrigValue, v.OrigUnit
		}
		if v.Value < 0 || math.IsNaN(v.Value) || math.IsInf(v.Value, 0) {
			return Sample{}, fmt.Errorf("%v %s is not a measurement", v.Value, v.Unit)
		}
		sample.Values[Unit(v.Unit)] = v.Value
	}
	if _, ok := sample.Values[NsPerOp]; !ok {
		return Sample{}, fmt.Errorf("the line has no %s", NsPerOp)
	}
	return sample, nil
}

func (r *Run) readProfiles(dir string) error {
	text, err := readText(filepath.Join(dir, ProfilesFile))
	if err != nil {
		return err
	}
	var file struct{ Profiles []Profile }
	if err = json.Unmarshal(text, &file); err == nil {
		r.Profiles = file.Profiles
	}
	return err
}

func (r *Run) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func readText(path string) (text []byte, err error) {
	f, err := os.Open(path)
	if err == nil {
		defer f.Close()
		text, err = textfile.ReadAll(f, 256<<20)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, Cause(err))
	}
	return text, nil
}
