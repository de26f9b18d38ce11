package conformance

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

// A fault is something that a subject did other than was wanted.
type fault struct {
	wanted, came string
	stderr       []string
	weight       weight
}

// A weight says how much a fault matters. The first two are for outside subjects only.
type weight int

const (
	tolerated weight = iota // the case passes
	style                   // the case fails, but is not required
	wrong                   // a valid reply was not the one wanted
	breach                  // the promise itself was broken
)

func (f *fault) lines() []string {
	if f == nil {
		return nil
	}
	lines := []string{"wanted: " + f.wanted, "came: " + visible([]byte(f.came))}
	for _, line := range f.stderr {
		lines = append(lines, "stderr: "+show([]byte(strings.ReplaceAll(line, "\t", "  "))))
	}
	return lines
}

// A board holds what is known of each case. Until the subject has ended, a case
// that has passed may yet be charged with a second reply.
type board struct {
	mu       sync.Mutex
	cases    []*testCase
	outcomes map[*testCase]*outcome
}

type outcome struct {
	ran     bool
	skipped string             // why
	faults  [breach + 1]*fault // the first of each weight
}

func (o *outcome) has(w weight) bool { return o.faults[w] != nil }

func (o *outcome) failed() bool { return o.has(style) || o.has(wrong) || o.has(breach) }

func newBoard(cases []*testCase) *board {
	b := &board{cases: cases, outcomes: map[*testCase]*outcome{}}
	for _, c := range cases {
		b.outcomes[c] = new(outcome)
	}
	return b
}

func (b *board) has(c *testCase) bool { return slices.Contains(b.cases, c) }

func (b *board) update(c *testCase, change func(*outcome)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change(b.outcomes[c])
}

func (b *board) ran(c *testCase) { b.update(c, func(o *outcome) { o.ran = true }) }

func (b *board) skip(c *testCase, why string) {
	b.update(c, func(o *outcome) { o.skipped = cmp.Or(o.skipped, why) })
}

// skipRest gives the reason for every case that has no other outcome.
func (b *board) skipRest(why string) {
	for _, c := range b.cases {
		b.skip(c, why)
	}
}

func (b *board) charge(c *testCase, f fault) {
	b.update(c, func(o *outcome) { o.faults[f.weight] = cmp.Or(o.faults[f.weight], &f) })
}

func (b *board) passed() []*testCase {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.cases), func(c *testCase) bool { return !b.outcomes[c].ran || b.outcomes[c].failed() })
}

func (b *board) findings(subject Subject, transport matrix.Path) []Finding {
	b.mu.Lock()
	defer b.mu.Unlock()
	all := make([]Finding, len(b.cases))
	for i, c := range b.cases {
		all[i] = b.outcomes[c].finding(c, subject.Outside)
		all[i].Subject, all[i].Transport = subject.Name, string(transport)
	}
	return all
}

const newCaseNote = "note: this case is new, so a subject that used to pass may have had this defect all along"

func (o *outcome) finding(c *testCase, outside bool) Finding {
	f := Finding{Case: c.Name, Required: true}
	onlyStyle := outside && (o.has(style) && !o.has(wrong) || c.Ground == houseStyle && o.has(wrong))
	switch {
	case o.has(breach):
		f.Ground = promise.String()
	case c.isGuarantee() || onlyStyle:
		f.Required = false
	case o.failed():
		f.Ground = c.Ground.String()
	}
	f.Lenient = outside && !c.isGuarantee() && (c.Lenient || o.has(tolerated) || onlyStyle)

	switch {
	case o.failed():
		lines := slices.Concat(cmp.Or(o.faults[wrong], o.faults[style]).lines(), o.faults[breach].lines())
		if c.New && f.Required {
			lines = append(lines, newCaseNote)
		}
		f.Status, f.Detail = Fail, strings.Join(lines, "\n")
	case o.ran:
		f.Status = Pass
	default:
		f.Status, f.Detail = Skip, cmp.Or(o.skipped, "the subject ended before it could be asked")
	}
	if o.failed() || c.isGuarantee() {
		f.Why = c.Why
	}
	return f
}
