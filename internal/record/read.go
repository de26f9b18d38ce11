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

	var texts [2][]byte
	for i, name := range []string{BenchFile, ReferenceFile} {
		path := filepath.Join(dir, name)
		texts[i], err = readText(path)
		if name == ReferenceFile && errors.Is(err, fs.ErrNotExist) {
			run.warn("%s is missing", path)
		} else if err != nil {
			return nil, err
		}
		if err := run.readSeries(path, texts[i], name == ReferenceFile); err != nil {
			return nil, err
		}
	}
	if id, err := digest(meta, texts[0], texts[1]); err != nil || id != run.ID {
		run.warn("%s was changed after it was written: its data does not match its id", dir)
	}
	run.readProfiles(filepath.Join(dir, ProfilesFile))
	run.migrate()
	return run, nil
}

// ReadHeader loads a folder's run.json alone: the run has no samples, and no warnings.
func ReadHeader(dir string) (*Run, error) {
	run, _, err := readHeader(dir)
	return run, err
}

func readHeader(dir string) (run *Run, meta []byte, err error) {
	meta, err = readText(filepath.Join(dir, RunFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, notRun(dir)
	} else if err != nil {
		return nil, nil, err
	}
	if run, err = decode(meta); err != nil {
		return nil, nil, fmt.Errorf("%s %w", filepath.Join(dir, RunFile), err)
	}
	return run, meta, nil
}

// notRun explains a folder with no run.json, which is often the parent of runs.
func notRun(dir string) error {
	if runs, _, _ := Find(dir); len(runs) > 0 { // an error leaves none
		return fmt.Errorf("%s is not a run but holds some; name one, such as %s", dir, runs[len(runs)-1])
	}
	return fmt.Errorf("%s has no %s; name a folder that \"acp-bench run\" wrote", dir, RunFile)
}

// decode checks the version first, since a newer format may not fit [Run] at all.
func decode(meta []byte) (*Run, error) {
	var head struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(meta, &head); err != nil {
		return nil, fmt.Errorf("is damaged: %w", err)
	}
	switch {
	case head.Format > Format:
		return nil, fmt.Errorf("has format %d, and this acp-bench reads up to format %d; use a newer acp-bench", head.Format, Format)
	case head.Format < 1:
		return nil, errors.New("has no format version, so acp-bench did not write it")
	}
	run := new(Run)
	if err := json.Unmarshal(meta, run); err != nil {
		return nil, fmt.Errorf("is damaged: %w", err)
	}
	return run, nil
}

func (r *Run) readSeries(path string, text []byte, reference bool) error {
	index := map[string]int{}
	first := len(r.Series)
	reader := benchfmt.NewReader(bytes.NewReader(text), path)
	for reader.Scan() {
		switch line := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			// Skipping the line would pair the later rounds wrongly.
			return fmt.Errorf("%w; restore the file or run again", line)
		case *benchfmt.Result:
			name := strings.TrimSuffix(string(line.Name), r.Machine.suffix())
			cell, contender, nameErr := matrix.ParseName(name)
			sample, err := sampleOf(line)
			if err != nil || nameErr != nil {
				_, n := line.Pos()
				return fmt.Errorf("%s:%d: %w; restore the file or run again", path, n, cmp.Or(nameErr, err))
			}
			if _, ok := index[name]; !ok {
				index[name] = len(r.Series)
				r.Series = append(r.Series, Series{Contender: contender, Cell: cell, Reference: reference})
			}
			series := &r.Series[index[name]]
			series.Samples = append(series.Samples, sample)
		}
	}
	for _, s := range r.Series[first:] {
		if len(s.Samples) < r.Rounds {
			r.warn("%s has %d of the %d rounds of %s", path, len(s.Samples), r.Rounds, matrix.Name(s.Cell, s.Contender))
		}
	}
	return reader.Err()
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

func (r *Run) readProfiles(path string) {
	var file struct {
		Profiles []Profile `json:"profiles"`
	}
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	if err == nil {
		err = json.Unmarshal(text, &file)
	}
	if err != nil {
		r.warn("the profiles in %s are left out: %v", path, Cause(err))
		return
	}
	r.Profiles = file.Profiles
}

func (r *Run) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, Cause(err))
	}
	defer f.Close()
	text, err := textfile.ReadAll(f, 256<<20)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, Cause(err))
	}
	return text, nil
}
