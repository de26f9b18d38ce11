package gobench

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/perf/benchfmt"

	"github.com/acp-bench/acp-bench/internal/lists"
)

// A transcript is all that one run of a test binary printed, and how it ended.
type transcript struct {
	text    string
	exit    error // nil for status 0
	stopped error // why we killed it, if we did
	wall    time.Duration
}

// Under -test.v=test2json this byte begins each of the testing package's own
// lines but the results, which sets them apart from whatever a benchmark prints.
const marker = "\x16"

// outcomes returns those of the benchmarks that ended. If the program failed in a
// way that they do not explain, crash blames the one that was running.
func (t transcript) outcomes() (outcomes []Outcome, crash *Outcome) {
	declared := t.declarations()
	sections := strings.Split(t.text, marker)
	running, said, finished := "", sections[0], false
	for _, section := range sections[1:] {
		line, body, _ := strings.Cut(section, "\n")
		verb, name := splitLast(line)
		switch verb {
		case "=== RUN":
			running, said = name, ""
			body = strings.TrimPrefix(body, name+"\n")
			if figures, ok := readResult(name, body, declared); ok {
				outcomes = append(outcomes, Outcome{Name: name, Figures: figures})
				running, _, _ = strings.Cut(name, "/") // all that can be said of a crash from here on
			}
		case "--- SKIP:":
			outcomes = append(outcomes, Outcome{Name: name, Err: fmt.Errorf("%w (%s)", ErrSkipped, cmp.Or(reason(said), "no reason given"))})
		case "--- FAIL:":
			// A parent fails with its child.
			if !slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.failed() && strings.HasPrefix(o.Name, name+"/") }) {
				outcomes = append(outcomes, Outcome{Name: name, Err: errors.New(cmp.Or(reason(said), "no reason given"))})
			}
		case "":
			if name == "PASS" || name == "FAIL" {
				running, said, finished = "", "", true
			}
		}
		said += body
	}
	switch {
	case t.stopped != nil:
		crash = &Outcome{Name: running, Err: t.stopped}
	case t.exit != nil && (!finished || !slices.ContainsFunc(outcomes, Outcome.failed)):
		crash = &Outcome{Name: running, Err: errors.New(cmp.Or(reason(said), t.exit.Error()))}
	}
	return outcomes, crash
}

var runLine = regexp.MustCompile(marker + `=== RUN +(\S+)`)

// begun returns the names of the benchmarks that began, in order.
func (t transcript) begun() []string {
	return lists.Map(runLine.FindAllStringSubmatch(t.text, -1), func(match []string) string { return match[1] })
}

func (o Outcome) failed() bool { return o.Err != nil && !errors.Is(o.Err, ErrSkipped) }

// splitLast parts a line's last word from those before it.
func splitLast(line string) (before, last string) {
	line = strings.TrimSpace(line)
	i := strings.LastIndexByte(line, ' ') + 1
	return strings.TrimSpace(line[:i]), line[i:]
}

// figuresOf returns the result of a run that was meant to have just that one.
func (t transcript) figuresOf(name string) ([]Figure, error) {
	outcomes, crash := t.outcomes()
	if crash != nil {
		return nil, crash.Err
	}
	if i := slices.IndexFunc(outcomes, Outcome.failed); i >= 0 {
		return nil, outcomes[i].Err
	}
	if i := slices.IndexFunc(outcomes, func(o Outcome) bool { return o.Name == name }); i >= 0 {
		return outcomes[i].Figures, outcomes[i].Err
	}
	return nil, fmt.Errorf("%w (it gave no result when run alone)", ErrSkipped)
}

var goCrash = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)

// reason picks the line of some output that says why it ended.
func reason(output string) string {
	output = strings.TrimSpace(output)
	return cmp.Or(goCrash.FindString(output), strings.TrimSpace(output[strings.LastIndexByte(output, '\n')+1:]))
}

// readResult finds a benchmark's result in what was printed while it ran. The line
// need not start at the margin, since the benchmark's own may have had no end.
func readResult(name, output string, declared map[string]map[string]string) (figures []Figure, ok bool) {
	lines := regexp.MustCompile(regexp.QuoteMeta(name)+`(?:-\d+)? *(\t *\d+\t.*)`).FindAllStringSubmatch(output, -1)
	if lines == nil {
		return nil, false
	}
	reader := benchfmt.NewReader(strings.NewReader("BenchmarkX"+lines[len(lines)-1][1]), name)
	reader.Scan()
	result, ok := reader.Result().(*benchfmt.Result)
	if !ok {
		return nil, false
	}
	for _, v := range result.Values {
		if !math.IsNaN(v.Value) && !math.IsInf(v.Value, 0) {
			figures = append(figures, Figure{v.Unit, v.Value, declared[v.Unit]})
		}
	}
	return figures, true
}

var unitLine = regexp.MustCompile(`(?m)^Unit .*\n`)

// declarations returns what "Unit" lines say: unit, then key.
func (t transcript) declarations() map[string]map[string]string {
	declared := map[string]map[string]string{}
	reader := benchfmt.NewReader(strings.NewReader(strings.Join(unitLine.FindAllString(t.text, -1), "")), "")
	for reader.Scan() {
		if u, ok := reader.Result().(*benchfmt.UnitMetadata); ok {
			if declared[u.Unit] == nil {
				declared[u.Unit] = map[string]string{}
			}
			declared[u.Unit][u.Key] = u.Value
		}
	}
	return declared
}
