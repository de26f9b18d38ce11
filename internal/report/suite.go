package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/check"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

func caseOf(f record.Finding) string { return f.Case }

// cases returns a subject's required cases by their outcome. One that was played
// on several transports has failed if it failed on any, and is skipped if on all.
func (r *report) cases(subject string) map[record.Status][]string {
	own := filter(r.run.Suite, func(f record.Finding) bool { return f.Required && f.Subject == subject })
	cases := map[record.Status][]string{}
	for _, played := range groupBy(own, caseOf) {
		status := record.Skip
		for _, f := range played {
			if f.Status != record.Skip && status != record.Fail {
				status = f.Status
			}
		}
		cases[status] = append(cases[status], played[0].Case)
	}
	return cases
}

// label names a contender whose codec goes without saying. Someone else's program
// carries its result in the suite, since it may be fast by being wrong.
func (r *report) label(c matrix.Contender) string {
	if !c.Outside() {
		return c.Strategy
	}
	cases, result := r.cases(c.String()), "passes"
	if n := len(cases[record.Fail]); n > 0 {
		result = "fails " + render.Plural(n, "case")
	} else if len(cases) == 0 {
		result = "not checked"
	}
	if n := len(cases[record.Skip]); n > 0 {
		result += fmt.Sprintf(", skips %d", n)
	}
	return fmt.Sprintf("%s (%s)", c, result)
}

// fault names someone who failed, with the first of the cases that kept them out.
func (r *report) fault(f record.Failure) string {
	cases := slices.DeleteFunc(r.cases(f.Subject)[record.Fail], func(name string) bool {
		return slices.Contains(r.run.Subject(f.Subject).Known, name)
	})
	return fmt.Sprintf("%s (%.200s)", f.Subject, cmp.Or(render.Join(cases, 3), f.Reason))
}

// suite has the findings as the command check gives them, and then the reason for
// each skip and exclusion.
func (r *report) suite() (doc render.Doc) {
	if len(r.run.Suite) > 0 {
		doc = check.Judge(r.run.Suite, nil).Doc()
	}
	skipped := filter(r.run.Suite, func(f record.Finding) bool { return f.Status == record.Skip })
	for _, alike := range groupBy(skipped, func(f record.Finding) string { return f.Subject + f.Detail }) {
		text := alike[0].Subject + ": " + strings.Join(names(alike, caseOf), ", ")
		doc = append(doc, render.Paragraph{Mark: "SKIPPED", Tone: render.Faint, Text: text, Detail: alike[0].Detail})
	}
	for _, alike := range groupBy(r.run.Excluded, func(e record.Exclusion) string { return excluded(e) + e.Reason }) {
		text := join(alike, record.Exclusion.String) + ", for " + excluded(alike[0])
		doc = append(doc, render.Paragraph{Mark: "NOT TIMED", Tone: render.Faint, Text: text, Detail: alike[0].Reason})
	}
	return doc
}
