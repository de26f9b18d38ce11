// Package benchlog reads Go benchmark output as people save it: from a file, a
// terminal, a CI job's log, a chat message or "go test -json".
//
// It works in layers. Lines lose their colours and prefixes (clean.go), JSON
// events become the text they carry (event.go), and that text is read as go
// test's output (stream.go), in which a result may span lines (result.go).
package benchlog

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/acp-bench/acp-bench/internal/textfile"
)

// A Log is what one file says.
type Log struct {
	Benchmarks []*Benchmark // in order of appearance
	// Units holds what "Unit" lines declare: unit, then key, such as "better".
	Units map[string]map[string]string
	// Config holds the header's keys other than those of a [Place].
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

// Read reads r to its end. The name is for warnings. It fails only if r does:
// a log without results is the caller's to judge.
func Read(r io.Reader, name string) (*Log, error) {
	p := &parser{
		log:     &Log{Units: map[string]map[string]string{}, Config: map[string]string{}},
		name:    name,
		index:   map[identity]*Benchmark{},
		streams: map[source]*stream{},
		labels:  map[string]map[string]string{},
	}
	lines := bufio.NewScanner(textfile.NewReader(r))
	lines.Buffer(nil, 2*maxLine)
	lines.Split(scanLine)
	for lines.Scan() {
		p.line++
		p.read(lines.Text())
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	p.abandonEvent()
	for _, s := range slices.SortedFunc(maps.Values(p.streams), func(a, b *stream) int { return a.order - b.order }) {
		s.end()
	}
	if p.unlisted > 0 {
		p.log.Warnings = append(p.log.Warnings, fmt.Sprintf("%s: and %d more such warnings", name, p.unlisted))
	}
	return p.log, nil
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

type identity struct {
	name, labels string
	Place
}

// A source is one of the writers whose lines a log may interleave.
type source struct{ job, step, pkg string }

type parser struct {
	log      *Log
	name     string
	line     int
	unlisted int // warnings past maxWarnings
	index    map[identity]*Benchmark
	streams  map[source]*stream
	labels   map[string]map[string]string // by job: those given between one go test and the next
	prefixes prefixes
	source   source   // of the last line that named one
	event    []string // the lines so far of a JSON event that spans several
}

func (p *parser) read(line string) {
	text, from := p.prefixes.strip(plain(line))
	if from != (source{}) {
		p.source = from
	}
	if !p.readEvent(text) {
		p.stream(p.source).read(text)
	}
}

func (p *parser) stream(from source) *stream {
	s := p.streams[from]
	if s == nil {
		s = &stream{parser: p, order: len(p.streams), place: Place{Package: from.pkg, Job: from.job}, own: map[string]string{}}
		p.streams[from] = s
		if p.labels[from.job] == nil {
			p.labels[from.job] = map[string]string{}
		}
	}
	return s
}

func (p *parser) benchmark(name string, place Place, labels map[string]string) *Benchmark {
	id := identity{name, fmt.Sprintf("%q", labels), place}
	b := p.index[id]
	if b == nil {
		b = &Benchmark{Name: name, Place: place, Labels: labels}
		p.index[id] = b
		p.log.Benchmarks = append(p.log.Benchmarks, b)
	}
	return b
}

func (p *parser) warn(line int, format string, args ...any) {
	if len(p.log.Warnings) == maxWarnings {
		p.unlisted++
		return
	}
	p.log.Warnings = append(p.log.Warnings, fmt.Sprintf("%s:%d: ", p.name, line)+fmt.Sprintf(format, args...))
}

func (p *parser) fail(what string) {
	if !slices.Contains(p.log.Failures, what) {
		p.log.Failures = append(p.log.Failures, what)
	}
}
