package gobench

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/acp-bench/acp-bench/internal/record/benchlog"
)

// A transcript is what one process of a test binary printed, and how it ended.
type transcript struct {
	stdout    string
	names     []string // of the benchmarks with a result, in order, without the suffix for GOMAXPROCS
	results   map[string]*benchlog.Benchmark
	units     map[string]map[string]string // what "Unit" lines declare
	failures  []failure
	crash     error // why it failed, if the failures do not explain that
	timedOut  bool
	wall, cpu time.Duration
}

// A failure is of a benchmark and all below it, or with no name of the whole package.
type failure struct {
	name string
	err  error
}

// Under -test.v=test2json, the byte 0x16 begins each of the testing package's own lines.
var (
	runLine    = regexp.MustCompile(`\x16=== RUN +(Benchmark\S*)`)
	skipLine   = regexp.MustCompile(`(?m)(^ .*\n)?\x16--- SKIP: (\S+)`)
	nameColumn = regexp.MustCompile(`Benchmark\S* *\t`)
	failLine   = regexp.MustCompile(`--- FAIL: (\S+).*\n((?:[ \t].*\n)*)`)
	finished   = regexp.MustCompile(`(?m)^\x16?(PASS|FAIL)$`)
	crashLine  = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)
	refusal    = regexp.MustCompile(`(?m)^testing: (invalid .*)|^(.*)\nUsage of `)
)

const noReason = "no reason given"

// parse finds the results and failures. It drops from their names whichever of
// suffixes all of the results have.
func (t *transcript) parse(suffixes []string) {
	// What a benchmark prints need not end its line before the testing package names it.
	log, err := benchlog.Read(strings.NewReader(nameColumn.ReplaceAllString(t.stdout, "\n$0")), "")
	if err != nil {
		t.failures = []failure{{"", err}}
		return
	}
	var suffix string
	for _, procs := range suffixes {
		if !slices.ContainsFunc(log.Benchmarks, func(b *benchlog.Benchmark) bool { return !strings.HasSuffix(b.Name, "-"+procs) }) {
			suffix = "-" + procs
		}
	}
	t.results, t.units = map[string]*benchlog.Benchmark{}, log.Units
	for _, b := range log.Benchmarks {
		// One that skips itself after its first iteration prints a result of none.
		if name := "Benchmark" + strings.TrimSuffix(b.Name, suffix); b.Iters > 0 && !t.ran(name) {
			t.names, t.results[name] = append(t.names, name), b
		}
	}
	for _, m := range failLine.FindAllStringSubmatch(t.stdout, -1) {
		name := strings.TrimSuffix(m[1], suffix)
		if !strings.HasPrefix(name, "Benchmark") {
			name = "" // a test that -run selected, after which no benchmark is run
		}
		// A parent fails with its child, which is printed first.
		if !t.failedIn(name) {
			t.failures = append(t.failures, failure{name, errors.New(cmp.Or(brief(m[2]), noReason))})
		}
	}
}

func (t transcript) ran(name string) bool { return t.results[name] != nil }

// failure returns why a benchmark has no result, or none that counts, if that is a failure.
func (t transcript) failure(name string) error {
	for _, f := range t.failures {
		if covers(f.name, name) && (f.name == "" || !t.ran(name)) {
			return f.err
		}
	}
	return nil
}

// failedIn reports whether a benchmark failed, or anything above or below it.
func (t transcript) failedIn(name string) bool {
	return slices.ContainsFunc(t.failures, func(f failure) bool { return f.name == "" || covers(name, f.name) })
}

var procsSuffix = regexp.MustCompile(`^-\d+$`)

// covers reports whether name is that of parent, with or without a suffix from -cpu,
// or of a benchmark below it.
func covers(parent, name string) bool {
	rest, ok := strings.CutPrefix(name, parent)
	return ok && (parent == "" || rest == "" || rest[0] == '/' || procsSuffix.MatchString(rest))
}

// check returns an error unless a benchmark has a result, from a process that ended well.
func (t transcript) check(name string) error {
	if err := cmp.Or(t.crash, t.failure(name)); err != nil || t.ran(name) {
		return err
	}
	return errors.New("it gave no result, as if it skipped itself")
}

// figures returns the result of a benchmark that ran.
func (t transcript) figures(name string) figures {
	f := figures{}
	for unit, samples := range t.results[name].Samples {
		f[unit] = samples[0]
	}
	if _, timed := f[secPerOp]; timed {
		delete(f, "B/s") // it only restates the time
	}
	return f
}

// begun returns the benchmarks that began in a verbose run, in order.
func (t transcript) begun() (names []string) {
	for _, m := range runLine.FindAllStringSubmatch(t.stdout, -1) {
		names = append(names, m[1])
	}
	return names
}

// brief returns the end of some output, on one line.
func brief(output string) string {
	const longest = 300
	text := strings.Join(strings.Fields(output), " ")
	if len(text) > longest {
		text = "…" + strings.ToValidUTF8(text[len(text)-longest:], "")
	}
	return text
}
