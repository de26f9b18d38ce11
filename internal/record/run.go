// Package record holds a run as it is stored on disk.
package record

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

// Format is the version of run.json that this program writes.
const Format = 1

// A Run is everything that one measurement found. Series live in bench.txt and
// reference.txt; the rest is run.json.
type Run struct {
	Format  int       `json:"format"`
	ID      string    `json:"id"` // a digest of the data
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Command []string  `json:"command"` // repeats the run, program name first
	Preset  string    `json:"preset"`
	Seed    uint64    `json:"seed"`
	Rounds  int       `json:"rounds"`
	Commit  Commit    `json:"commit"`
	// Project is the repository in which a run of outside subjects was started.
	Project Commit `json:"project,omitzero"`
	Shard   *Shard `json:"shard,omitempty"`
	Method  Method `json:"method,omitzero"`

	Machine  Machine           `json:"machine"`
	Go       string            `json:"go"`
	Modules  map[string]string `json:"modules"`  // module path to version
	Settings map[string]string `json:"settings"` // GOGC, GOMAXPROCS, sonic's API kind and the like
	Sources  []Source          `json:"sources"`

	Subjects []Subject   `json:"subjects"`
	Suite    []Finding   `json:"suite"`
	Excluded []Exclusion `json:"excluded,omitempty"`
	Cold     []Once      `json:"cold,omitempty"` // in the first cell of the run
	Seals    []Once      `json:"seals,omitempty"`
	Traffic  *Traffic    `json:"traffic,omitempty"`
	Loads    []Load      `json:"loads,omitempty"`
	Notes    []string    `json:"notes,omitempty"` // what a reader of the figures should know
	// Different names, in sentences, the replayed requests to which programs gave different replies.
	Different []string `json:"different_replies,omitempty"`

	Series   []Series  `json:"-"`
	Profiles []Profile `json:"-"` // from the folder's profiles, if it has any
	Warnings []string  `json:"-"` // what reading found amiss, such as data that does not match the id
}

// A Commit identifies the source that was timed. Hash is empty if unknown.
type Commit struct {
	Hash  string `json:"hash"`
	Dirty bool   `json:"dirty,omitempty"`
}

// Short names the commit for people.
func (c Commit) Short() string {
	name := fmt.Sprintf("%.12s", cmp.Or(c.Hash, "unknown"))
	if c.Dirty {
		name += "+dirty"
	}
	return name
}

// A Shard says which part of a larger run this is.
type Shard struct {
	Index int    `json:"index"` // from 1
	Count int    `json:"count"`
	Plan  string `json:"plan"` // a digest of the whole plan, equal in shards that belong together
}

func (s *Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// A Method is how a run's samples were taken. Figures from different methods
// differ though the code does not. The zero Method is that of the first runs:
// one payload repeated, by processes that the system placed.
type Method struct {
	// Fresh says that each operation met another payload, but for the cells in Repeated.
	Fresh bool `json:"fresh_payloads"`
	// Repeated are cells with too few distinct payloads to keep the processor from
	// learning them: thin traffic, or a subject that knows only the first method.
	Repeated []matrix.Cell `json:"repeated,omitempty"`
	// OneCPU says that driver and subject shared a CPU for round trips.
	OneCPU bool `json:"one_cpu"`
	// ClockStepNs is the least that the clock was seen to advance by.
	ClockStepNs int64 `json:"clock_step_ns,omitempty"`
}

// In describes the method in one cell. Figures can be compared only if their
// descriptions are equal.
func (m Method) In(cell matrix.Cell) string {
	text := "one payload repeated"
	if m.Fresh {
		text = "fresh payloads"
		if slices.Contains(m.Repeated, cell) {
			text = "too few payloads to be fresh"
		}
	}
	if m.OneCPU && !cell.Path.InProcess() {
		text += ", sharing one CPU"
	}
	return text
}

// HighSteal is the [Machine.Steal] past which ratios were seen to suffer.
const HighSteal = 0.10

// A Machine describes where a run was made.
type Machine struct {
	OS    string `json:"os"`
	Arch  string `json:"arch"`
	CPU   string `json:"cpu"`
	Cores int    `json:"cores"`
	Procs int    `json:"procs"` // GOMAXPROCS: the suffix of result names
	// Pinned says whether contenders shared one CPU on the in-process paths.
	Pinned bool `json:"pinned"`
	// Steal is the share of the timed CPU's time that the host took away, where the system tells.
	Steal float64 `json:"steal,omitempty"`
}

// Kind describes the machine. Machines of one kind are taken to be alike.
func (m Machine) Kind() string {
	return fmt.Sprintf("%s (%s/%s, %d cores)", m.CPU, m.OS, m.Arch, m.Cores)
}

// A Source is what a strategy costs to maintain, counted from its code.
type Source struct {
	Strategy string `json:"strategy"`
	Lines    int    `json:"lines"` // not blank, comment or test
	Sites    int    `json:"sites"` // places that check a value
}

// A Subject is a contender or reference that took part, as it introduced itself.
type Subject struct {
	matrix.Contender
	Reference bool     `json:"reference,omitempty"` // timed, never ranked
	Name      string   `json:"name"`
	Version   string   `json:"version"`
	Command   []string `json:"command,omitempty"`  // outside subjects only
	Revision  string   `json:"revision,omitempty"` // under run --rev, as in "main (1a2b3c4d5e6f)"
	// Provisional marks an outside subject that was timed though it failed the
	// required cases in Known, which its user had listed.
	Provisional bool     `json:"provisional,omitempty"`
	Known       []string `json:"known_failures,omitempty"`
}

// A Status is the outcome of one case.
type Status string

// The statuses.
const (
	Pass Status = "pass"
	Fail Status = "fail"
	Skip Status = "skip"
)

// A Finding is one case of the suite, for one subject on one transport.
type Finding struct {
	Subject   string `json:"subject"` // a Contender's String
	Transport string `json:"transport"`
	Case      string `json:"case"`
	Status    Status `json:"status"`
	Required  bool   `json:"required"`
	Detail    string `json:"detail"`
	Why       string `json:"why,omitempty"` // for a guarantee, the question that it asks
	// Ground is why a failure counts: promise, protocol or value, or for a built-in contender, style.
	Ground string `json:"ground,omitempty"`
	// Protocol is ACP or MCP for a program that was checked as it is, and so only in part.
	Protocol string `json:"protocol,omitempty"`
}

// An Exclusion says why a contender has no numbers.
type Exclusion struct {
	matrix.Contender
	Path matrix.Path `json:"path,omitempty"` // empty for every path
	// Shape and Size are set if only that cell of the path was left out.
	Shape  matrix.Shape `json:"shape,omitempty"`
	Size   matrix.Size  `json:"size,omitempty"`
	Reason string       `json:"reason"`
	// Failed is true for a fault, and false for something that the subject does not offer, or rejects.
	Failed bool `json:"failed"`
}

// Once is the time of something that a contender does once a round: the first reply
// of a fresh process, before anything is compiled or pooled, or sealing a payload.
type Once struct {
	matrix.Contender
	Cell matrix.Cell `json:"cell"`
	Ns   []float64   `json:"ns"` // one a round
}

// A Load is how a contender fared with many requests in flight. Each slice
// holds one figure a round.
type Load struct {
	matrix.Contender
	Cell        matrix.Cell `json:"cell"`
	Reference   bool        `json:"reference,omitempty"`
	Concurrency int         `json:"concurrency"`
	PerSecond   []float64   `json:"replies_per_second"` // with Concurrency requests always in flight
	Rate        float64     `json:"scheduled_rate"`     // requests a second while latency was measured
	P50Ns       []float64   `json:"p50_ns"`
	P99Ns       []float64   `json:"p99_ns"`
	// The latency of a 1 KB reply while 1 MB replies are in flight.
	BehindP50Ns []float64 `json:"behind_p50_ns"`
	BehindP99Ns []float64 `json:"behind_p99_ns"`
	PeakBytes   []float64 `json:"peak_bytes,omitempty"` // resident; absent where the OS does not tell
}

// A Series is a contender's samples in a cell, one a round and in round order,
// so that samples of one cell with the same index are paired.
type Series struct {
	matrix.Contender
	Cell      matrix.Cell
	Reference bool
	// Provisional series are ranked, but stored with the references.
	Provisional bool
	Samples     []Sample
}

// A Sample is one round's result: a line of bench.txt.
type Sample struct {
	Iterations int
	// Values holds the figures by unit. Only NsPerOp is always there: an
	// outside subject does not count its allocations.
	Values map[Unit]float64
}

// A Unit is a unit of the Go benchmark format.
type Unit string

// The units of a run, in the order of a result line.
const (
	NsPerOp     Unit = "ns/op"
	MBPerSec    Unit = "MB/s"
	CPUNsPerOp  Unit = "cpu-ns/op"
	BytesPerOp  Unit = "B/op"
	AllocsPerOp Unit = "allocs/op"
	// MeanNsPerOp is all of a sample's timed time over all of its operations. NsPerOp
	// sets stalls aside, and this does not.
	MeanNsPerOp Unit = "mean-ns/op"

	// Percentiles of a sample's round trips, where a program's own replies are timed.
	P50Ns Unit = "p50-ns"
	P95Ns Unit = "p95-ns"
	P99Ns Unit = "p99-ns"
)

// Values returns the series' figures in one unit, or nil if a round lacks it.
func (s Series) Values(u Unit) []float64 {
	var values []float64
	for _, sample := range s.Samples {
		v, ok := sample.Values[u]
		if !ok {
			return nil
		}
		values = append(values, v)
	}
	return values
}
