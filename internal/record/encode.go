package record

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

// Package is the pkg line of a run, as "go test -bench" gives for the same cells.
const Package = "github.com/acp-bench/acp-bench/bench"

// Units returns the sample's units in the order of a result line: go test's own, then ours.
func (s Sample) Units() []Unit {
	units := union([]Unit{NsPerOp, MBPerSec, BytesPerOp, AllocsPerOp, CPUNsPerOp}, slices.Sorted(maps.Keys(s.Values)))
	return slices.DeleteFunc(units, func(u Unit) bool { _, ok := s.Values[u]; return !ok })
}

// encode sets the run's Format and ID, and returns its files by name.
func encode(run *Run) (map[string][]byte, error) {
	run.Format = Format
	bench, benchErr := benchText(run, false)
	reference, referenceErr := benchText(run, true)
	meta, err := json.Marshal(run)
	if err := cmp.Or(benchErr, referenceErr, err); err != nil {
		return nil, err
	}
	run.ID = digest(meta, bench, reference)
	meta, err = json.MarshalIndent(run, "", "  ")
	return map[string][]byte{RunFile: append(meta, '\n'), BenchFile: bench, ReferenceFile: reference}, err
}

// benchText writes the references, or the other series, in the Go benchmark
// format. Figures keep every digit, so a run reads back exactly as it was.
func benchText(run *Run, references bool) ([]byte, error) {
	var b bytes.Buffer
	m := run.Machine
	for _, line := range [][2]string{{"goos", m.OS}, {"goarch", m.Arch}, {"pkg", Package}, {"cpu", m.CPU}} {
		if value := strings.Join(strings.Fields(line[1]), " "); value != "" {
			fmt.Fprintf(&b, "%s: %s\n", line[0], value)
		}
	}
	for _, series := range run.Series {
		if (series.Reference || series.Provisional) != references {
			continue
		}
		name := matrix.Name(series.Cell, series.Contender)
		if _, _, err := matrix.ParseName(name); err != nil || len(strings.Fields(name)) != 1 {
			return nil, fmt.Errorf("%q cannot be the name of a benchmark", name)
		}
		for _, sample := range series.Samples {
			fmt.Fprintf(&b, "Benchmark%s%s\t%8d", name, m.suffix(), sample.Iterations)
			for _, unit := range sample.Units() {
				v := sample.Values[unit]
				if math.IsNaN(v) || math.IsInf(v, 0) {
					return nil, fmt.Errorf("%s measured %v %s", name, v, unit)
				}
				fmt.Fprintf(&b, "\t%10s %s", strconv.FormatFloat(v, 'f', -1, 64), unit)
			}
			b.WriteByte('\n')
		}
	}
	return b.Bytes(), nil
}

// suffix ends every result name. Unlike go test we write "-1" too, so that a
// subject called sdk-2 is never mistaken for sdk on two CPUs.
func (m Machine) suffix() string { return "-" + strconv.Itoa(max(1, m.Procs)) }

// digest returns the id of a run's files. It covers what they say and not how:
// line endings, JSON layout and the id itself are left out. It works from the
// files, not from [Run], so that old ids stay good when Run gains a field.
func digest(meta, bench, reference []byte) string {
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(meta))
	decoder.UseNumber()
	_ = decoder.Decode(&fields) // meta came from a Run, or has been read as one
	delete(fields, "id")
	canonical, _ := json.Marshal(fields) // sorts keys
	lines := func(text []byte) string { return strings.TrimSpace(strings.ReplaceAll(string(text), "\r\n", "\n")) }
	return shortHash(string(canonical), lines(bench), lines(reference))
}

func shortHash(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}
