package conformance

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

// A fault is something that a subject did wrong.
type fault struct {
	wanted, came string
	stderr       string
	// breach is true if the promise itself was broken, and false if a valid reply
	// was not the one wanted.
	breach bool
}

func (f *fault) lines() []string {
	if f == nil {
		return nil
	}
	lines := []string{"wanted: " + f.wanted, "came: " + visible([]byte(f.came))}
	for _, line := range endOf(f.stderr) {
		lines = append(lines, "stderr: "+show([]byte(strings.ReplaceAll(line, "\t", "  "))))
	}
	return lines
}

// endOf returns the last lines of a subject's stderr. Go gives the cause of a
// crash before its stack traces, so that line is kept too.
func endOf(stderr string) []string {
	const most = 8
	lines := strings.FieldsFunc(stderr, func(c rune) bool { return c == '\n' || c == '\r' })
	if len(lines) <= most {
		return lines
	}
	earlier, end := lines[:len(lines)-most], lines[len(lines)-most:]
	for _, line := range slices.Backward(earlier) {
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			return append([]string{line, "…"}, end...)
		}
	}
	return end
}

// A board holds what is known of each case. Until the subject has ended, a case
// that has passed may yet be charged with a second reply.
type board struct {
	mu       sync.Mutex
	cases    []*testCase
	outcomes map[*testCase]*outcome
}

type outcome struct {
	ran           bool
	skipped       string // why
	wrong, breach *fault // the first of each kind
}

func (o *outcome) failed() bool { return o.wrong != nil || o.breach != nil }

func newBoard(cases []*testCase) *board {
	b := &board{cases: cases, outcomes: map[*testCase]*outcome{}}
	for _, c := range cases {
		b.outcomes[c] = new(outcome)
	}
	return b
}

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
	b.update(c, func(o *outcome) {
		if f.breach {
			o.breach = cmp.Or(o.breach, &f)
		} else {
			o.wrong = cmp.Or(o.wrong, &f)
		}
	})
}

func (b *board) passed() []*testCase {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.cases), func(c *testCase) bool { return !b.outcomes[c].ran || b.outcomes[c].failed() })
}

func (b *board) findings(subject string, transport matrix.Path) []Finding {
	b.mu.Lock()
	defer b.mu.Unlock()
	var all []Finding
	for _, c := range b.cases {
		o := b.outcomes[c]
		f := Finding{Subject: subject, Transport: string(transport), Case: c.Name, Required: !c.isGuarantee() || o.breach != nil}
		switch {
		case o.failed():
			f.Status, f.Detail = Fail, strings.Join(append(o.wrong.lines(), o.breach.lines()...), "\n")
		case o.ran:
			f.Status = Pass
		default:
			f.Status, f.Detail = Skip, cmp.Or(o.skipped, "the last case ended the subject")
		}
		if o.failed() || c.isGuarantee() {
			f.Why = c.Why
		}
		all = append(all, f)
	}
	return all
}
