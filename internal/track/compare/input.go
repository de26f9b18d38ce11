package compare

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/perf/benchunit"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/record/benchlog"
	"github.com/acp-bench/acp-bench/internal/render"
)

// An input is one side of a comparison.
type input struct {
	name string
	*benchlog.Log
	run     *record.Run // nil unless the input is a run folder
	caveats []string    // why each of a run's provisional subjects is so
}

// load reads a run folder, a folder of shards, or benchmark output.
func load(path string, stdin io.Reader) (*input, error) {
	if path == "-" {
		return loadLog(stdin, "standard input")
	}
	if info, err := os.Stat(path); err == nil && (info.IsDir() || filepath.Base(path) == record.RunFile) {
		return loadRun(path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, record.Cause(err))
	}
	defer f.Close()
	return loadLog(f, path)
}

func loadLog(r io.Reader, name string) (*input, error) {
	log, err := benchlog.Read(r, name)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	case len(log.Benchmarks)+len(log.Failures) > 0:
		return &input{name: name, Log: log}, nil
	case len(log.Warnings) > 0:
		return nil, fmt.Errorf("%s has no benchmark results that can be read: %s", name, render.First(log.Warnings))
	}
	return nil, fmt.Errorf("%s has no benchmark results; save the output of \"go test -bench .\" to it", name)
}

func loadRun(path string) (*input, error) {
	run, err := record.ReadWhole(path)
	if err != nil {
		return nil, err
	}
	log := &benchlog.Log{Warnings: run.Warnings, Config: configOf(run)}
	for _, f := range run.Failed() {
		log.Failures = append(log.Failures, fmt.Sprintf("%s (%s)", f.Subject, f.Reason))
	}
	slices.Sort(log.Failures)
	m := run.Machine
	for _, series := range run.Series {
		if series.Reference {
			continue
		}
		b := &benchlog.Benchmark{
			Name:  matrix.Name(series.Cell, series.Contender) + "-" + strconv.Itoa(max(1, m.Procs)),
			Place: benchlog.Place{Package: record.Package, OS: m.OS, Arch: m.Arch, CPU: m.CPU},
		}
		for _, sample := range series.Samples {
			for _, u := range sample.Units() {
				factor, unit := benchunit.Tidy(1, string(u))
				b.Add(unit, factor*sample.Values[u])
			}
		}
		log.Benchmarks = append(log.Benchmarks, b)
	}
	if len(log.Benchmarks) == 0 && len(log.Failures) == 0 {
		return nil, fmt.Errorf("the run %s has no results but those of references", path)
	}
	in := &input{name: path, Log: log, run: run}
	for _, s := range run.Subjects {
		in.caveats = append(in.caveats, s.Caveat(fmt.Sprintf("%s in %s", s, path))...)
	}
	return in, nil
}

// configOf returns what, besides the machine and the code, can move a run's figures.
func configOf(run *record.Run) map[string]string {
	config := map[string]string{
		"Go version": run.Go,
		"seed":       strconv.FormatUint(run.Seed, 10),
		"pinning":    strconv.FormatBool(run.Machine.Pinned),
	}
	if run.Traffic != nil {
		config["recorded traffic"] = run.Traffic.Digest
		config["digest of recorded notifications and requests"] = run.Traffic.CallsDigest
	}
	maps.Copy(config, run.Modules)
	maps.Copy(config, run.Settings)
	return config
}
