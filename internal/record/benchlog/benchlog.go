// Package benchlog reads Go benchmark output as people save it: from a file, a
// terminal, a CI job's log, a chat message or "go test -json".
//
// A log is first cleaned up into the Go benchmark format, and its failures are
// noted on the way. The only reader of that format is [benchfmt].
package benchlog

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchunit"

	"github.com/acp-bench/acp-bench/internal/textfile"
)

// A Log is what one file says.
type Log struct {
	Benchmarks []*Benchmark // in order of appearance
	// Units holds what "Unit" lines declare: unit, then key, such as "better".
	Units map[string]map[string]string
	// Config holds the first header's keys, other than those of a [Place].
	Config   map[string]string
	Failures []string // benchmarks, tests and packages that failed
	Warnings []string // whatever looked like a result and could not be used
}

// A Place is where a benchmark ran. Any field may be unknown, and so empty.
type Place struct {
	Package       string
	OS, Arch, CPU string
	Job           string // the CI job or container, in a log of several
}

// A Benchmark is all the samples of one name in one place, under the same labels.
type Benchmark struct {
	Name string // without "Benchmark", but with any -N suffix
	Place
	// Labels are the configuration lines in force, other than those of a [Place].
	// Some may be the program's own output, which can look just the same.
	Labels  map[string]string
	Units   []string // in base units, such as sec/op, in order of appearance
	Samples map[string][]float64
	Iters   int // of the latest sample; too high if the program's output ran into it
}

// Add appends a sample.
func (b *Benchmark) Add(unit string, value float64) {
	if b.Samples == nil {
		b.Samples = map[string][]float64{}
	}
	if b.Samples[unit] == nil {
		b.Units = append(b.Units, unit)
	}
	b.Samples[unit] = append(b.Samples[unit], value)
}

const (
	maxLine     = 4 << 20 // a longer line is read in pieces
	maxWarnings = 20
)

// A reader holds what the jobs of one log share.
type reader struct {
	Log
	name  string
	line  int
	index map[string]*Benchmark
}

// Read reads in to its end. The name is for warnings. It fails only if in does:
// a log without results is the caller's to judge.
func Read(in io.Reader, name string) (*Log, error) {
	in, err := textfile.NewReader(in)
	if err != nil {
		return nil, err
	}
	r := &reader{name: name, index: map[string]*Benchmark{}}
	r.Units, r.Config = map[string]map[string]string{}, map[string]string{}
	jobs, err := r.clean(in)
	if err != nil {
		return nil, err
	}
	for _, j := range jobs {
		if err := r.parse(j); err != nil {
			return nil, err
		}
	}
	if more := len(r.Warnings) - maxWarnings; more > 0 {
		r.Warnings = append(r.Warnings[:maxWarnings], fmt.Sprintf("%s: and %d more such warnings", name, more))
	}
	return &r.Log, nil
}

// clean hands each line, without its colours and prefixes, to the job that printed it.
func (r *reader) clean(in io.Reader) (jobs []*job, err error) {
	var prefixes prefixes
	var current source // a line that names no source has that of the line before
	bySource := map[source]*job{}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, 2*maxLine)
	lines.Split(scanLine)
	for lines.Scan() {
		r.line++
		text, from := prefixes.strip(plain(lines.Text()))
		current = cmp.Or(from, current)
		j := bySource[current]
		if j == nil {
			j = &job{reader: r, title: current.job}
			bySource[current], jobs = j, append(jobs, j)
		}
		if !j.takeEvent(text) {
			j.take(text)
		}
	}
	for _, j := range jobs {
		j.end()
	}
	return jobs, lines.Err()
}

// scanLine splits at LF, CRLF or a lone CR.
func scanLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	i := bytes.IndexAny(data, "\r\n")
	switch {
	case i < 0 && len(data) > 0 && (atEOF || len(data) >= maxLine):
		return len(data), data, nil
	case i < 0, data[i] == '\r' && i+1 == len(data) && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[i:], []byte("\r\n")):
		return i + 2, data[:i], nil
	}
	return i + 1, data[:i], nil
}

// parse reads a job's cleaned lines.
func (r *reader) parse(j *job) error {
	first := len(r.Benchmarks)
	records := benchfmt.NewReader(&j.cleaned, r.name)
	for records.Scan() {
		_, n := records.Result().Pos()
		switch record := records.Result().(type) {
		case *benchfmt.Result:
			r.add(record, j.title, j.origins[n-1])
		case *benchfmt.SyntaxError:
			r.warn(j.origins[n-1], "cannot read this line: %s", record.Msg)
		case *benchfmt.UnitMetadata:
			if r.Units[record.Unit] == nil {
				r.Units[record.Unit] = map[string]string{}
			}
			r.Units[record.Unit][record.Key] = record.Value
		}
	}
	if own := r.Benchmarks[first:]; j.running && !j.failed && len(own) > 1 {
		last, before := own[len(own)-1], own[len(own)-2]
		if have, want := len(last.Samples[last.Units[0]]), len(before.Samples[before.Units[0]]); have < want {
			r.warn(r.line, "the output ends with no PASS, after %d of %d samples of %s; was it cut short?", have, want, last.Name)
		}
	}
	return records.Err()
}

func (r *reader) add(result *benchfmt.Result, job string, line int) {
	get := result.GetConfig
	place := Place{get("pkg"), get("goos"), get("goarch"), get("cpu"), job}
	b := &Benchmark{Name: string(result.Name), Place: place, Labels: map[string]string{}}
	for _, c := range result.Config {
		if !isPlaceKey(c.Key) {
			b.Labels[c.Key] = string(c.Value)
		}
	}
	id := fmt.Sprintf("%q %q %q", b.Name, b.Place, b.Labels)
	for _, v := range result.Values {
		value, unit := benchunit.Tidy(v.Value, v.Unit) // benchfmt leaves the unit of a zero as it was written
		if math.IsNaN(value) || math.IsInf(value, 0) {
			r.warn(line, "%v %s of %s is not a number that can be compared", value, unit, b.Name)
			continue
		}
		if r.index[id] == nil {
			r.index[id] = b
			r.Benchmarks = append(r.Benchmarks, b)
		}
		r.index[id].Add(unit, value)
		r.index[id].Iters = result.Iters
	}
}

func isPlaceKey(key string) bool {
	return key == "goos" || key == "goarch" || key == "pkg" || key == "cpu"
}

func (r *reader) warn(line int, format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf("%s:%d: ", r.name, line)+fmt.Sprintf(format, args...))
}

// squeeze leaves one space between words, and leaves out the rules of a table.
func squeeze(text string) string {
	var words []string
	for word := range strings.FieldsSeq(text) {
		if word != "|" && word != "│" {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}
