package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/check"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

func subjectOf(f record.Finding) string { return f.Subject }
func caseOf(f record.Finding) string    { return f.Case }
func isRequired(f record.Finding) bool  { return f.Required }

func withStatus(s record.Status, findings []record.Finding) []record.Finding {
	return lists.Filter(findings, func(f record.Finding) bool { return f.Status == s })
}

// suiteNotes tallies the required cases, with alike subjects on one line, and
// then gives the failures and exclusions.
func (r *report) suiteNotes() []render.Paragraph {
	type tally struct {
		transport               string
		passed, failed, skipped int
	}
	tallyOf := func(findings []record.Finding) tally {
		n := func(s record.Status) int { return len(withStatus(s, findings)) }
		return tally{findings[0].Transport, n(record.Pass), n(record.Fail), n(record.Skip)}
	}
	required := lists.Filter(r.run.Suite, isRequired)
	sittings := lists.Group(required, func(f record.Finding) [2]string { return [2]string{f.Subject, f.Transport} })

	var notes []render.Paragraph
	for _, alike := range lists.Group(sittings, tallyOf) {
		t := tallyOf(alike[0])
		n, who := render.Paragraph{Mark: "PASS", Tone: render.Good}, render.Plural(len(alike), "contender")
		if len(alike) <= 4 || t.failed > 0 {
			who = render.Join(lists.Map(alike, func(s []record.Finding) string { return s[0].Subject }), 8)
		}
		n.Text = fmt.Sprintf("%s, %s: %s passed", cmp.Or(t.transport, "staged"), who, render.Plural(t.passed, "required case"))
		if t.failed > 0 {
			n.Mark, n.Tone = "FAIL", render.Bad
			n.Text += fmt.Sprintf(", %d failed", t.failed)
		}
		if t.skipped > 0 {
			n.Text += fmt.Sprintf(", %d skipped", t.skipped)
		}
		notes = append(notes, n)
	}

	for _, same := range lists.Group(withStatus(record.Fail, required), func(f record.Finding) [3]string { return [3]string{f.Case, f.Transport, f.Detail} }) {
		f := same[0]
		n := render.Paragraph{Mark: "FAIL", Tone: render.Bad, Detail: f.Detail}
		n.Text = fmt.Sprintf("%s on %s: %s", f.Case, cmp.Or(f.Transport, "staged"), render.Join(lists.Keys(same, subjectOf), 8))
		if f.Why != "" && !strings.Contains(f.Detail, f.Why) {
			n.Detail = "why it matters: " + f.Why + "\n" + f.Detail
		}
		notes = append(notes, n)
	}
	cause := func(e record.Exclusion) record.Exclusion {
		e.Contender = matrix.Contender{}
		return e
	}
	for _, alike := range lists.Group(r.run.Excluded, cause) {
		e := alike[0]
		n := render.Paragraph{Mark: "NOT TIMED", Tone: render.Faint, Text: render.Join(lists.Map(alike, record.Exclusion.String), 8), Detail: e.Reason}
		if e.Path != "" {
			n.Text += " on " + string(e.Path)
		}
		if e.Failed {
			n.Mark, n.Tone = "EXCLUDED", render.Bad
		}
		notes = append(notes, n)
	}
	return notes
}

// fault names someone who failed, with the first of the cases that kept them out.
func (r *report) fault(f record.Failure) string {
	known := r.run.Subject(f.Subject).Known
	cases := lists.Keys(lists.Filter(withStatus(record.Fail, r.run.Suite), func(found record.Finding) bool {
		return found.Required && found.Subject == f.Subject && !slices.Contains(known, found.Case)
	}), caseOf)
	if cases == nil {
		return f.Subject
	}
	return fmt.Sprintf("%s (%s)", f.Subject, render.Join(cases, 3))
}

// entrant names a contender where it is ranked. An outside subject may have
// passed by skipping cases, so it carries their count.
func (r *report) entrant(c matrix.Contender) string {
	if !c.Outside() {
		return c.String()
	}
	return fmt.Sprintf("%s [%s skipped]", c, render.Plural(r.skipped(c), "case"))
}

// skipped counts the required cases that c acted out on no transport.
func (r *report) skipped(c matrix.Contender) int {
	own := lists.Filter(r.run.Suite, func(f record.Finding) bool { return f.Required && f.Subject == c.String() })
	return len(lists.Filter(lists.Group(own, caseOf), func(findings []record.Finding) bool {
		return len(withStatus(record.Skip, findings)) == len(findings)
	}))
}

func (r *report) requiredTable() render.Table {
	return check.CaseTable("Every required case", lists.Filter(r.run.Suite, isRequired), "pass", "fail")
}

func (r *report) guaranteeTable() render.Table {
	return check.CaseTable("Guarantees (not required)", lists.Filter(r.run.Suite, func(f record.Finding) bool { return !f.Required }), "yes", "no")
}
