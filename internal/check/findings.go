// Package check gathers what the suite finds for several subjects, sets it
// against a list of known failures, and writes it for people and for programs.
package check

import (
	"fmt"
	"io"
	"strings"

	"github.com/acp-bench/acp-bench/conformance"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/render"
)

// A Result is a finding, and whether it is listed as a known failure.
type Result struct {
	conformance.Finding
	Expected bool `json:"expected,omitempty"`
}

func (r Result) breaks() bool  { return r.Status == conformance.Fail && r.Required }
func (r Result) isNew() bool   { return r.breaks() && !r.Expected }
func (r Result) isKnown() bool { return r.breaks() && r.Expected }
func (r Result) isFixed() bool { return r.Status == conformance.Pass && r.Expected && !r.Lenient }
func (r Result) passed() bool  { return r.Status == conformance.Pass && r.Required }
func (r Result) skipped() bool { return r.Status == conformance.Skip && r.Required }

// isStyle is for a case that is required of built-in contenders, and not of this subject.
func (r Result) isStyle() bool {
	return r.Status == conformance.Fail && !r.Required && !r.isGuarantee()
}

func (r Result) isGuarantee() bool { return strings.HasPrefix(r.Case, "extra/") }

// Results are findings in the order of their subjects, and then of their transports.
type Results []Result

// Judge marks the findings that known lists.
func Judge(found []conformance.Finding, known Known) Results {
	rs := make(Results, len(found))
	for i, f := range found {
		rs[i] = Result{f, known.lists(f)}
	}
	return rs
}

func (rs Results) count(is func(Result) bool) int { return len(lists.Filter(rs, is)) }

// Breaches returns the failures of required cases that are not listed.
func (rs Results) Breaches() Results { return lists.Filter(rs, Result.isNew) }

// Excused returns the failures of required cases that are listed.
func (rs Results) Excused() Results { return lists.Filter(rs, Result.isKnown) }

// Stale returns the listed cases that no longer fail.
func (rs Results) Stale() Results {
	return lists.Filter(rs, func(r Result) bool { return r.Expected && r.Status != conformance.Skip && !r.breaks() })
}

// Cases names each case once.
func (rs Results) Cases() []string { return lists.Keys(rs, func(r Result) string { return r.Case }) }

// Findings returns the findings alone.
func (rs Results) Findings() []conformance.Finding {
	return lists.Map(rs, func(r Result) conformance.Finding { return r.Finding })
}

// runs divides the results by subject and transport.
func (rs Results) runs() []Results {
	return lists.Group(rs, func(r Result) [2]string { return [2]string{r.Subject, r.Transport} })
}

// Empty reports whether every case was skipped.
func (rs Results) Empty() bool {
	return rs.count(func(r Result) bool { return r.Status != conformance.Skip }) == 0
}

// Problem says in a few words why the results are not acceptable, or returns "".
func (rs Results) Problem() string {
	var problems []string
	if n := rs.count(Result.isNew); n > 0 {
		problems = append(problems, render.Plural(n, "failure of a required case", "failures of required cases"))
	}
	if n := rs.count(Result.isFixed); n > 0 {
		problems = append(problems, render.Plural(n, "known failure now passes", "known failures now pass"))
	}
	return strings.Join(problems, "; ")
}

// Warnings names the known failures that were not put to the test, and those
// that may have gone because the suite asks less than it did.
func (rs Results) Warnings() []string {
	var warnings []string
	for _, r := range rs {
		switch {
		case !r.Expected || r.breaks():
		case r.Status == conformance.Skip:
			warnings = append(warnings, fmt.Sprintf("%s is listed as a known failure, but %s skipped it on %s", r.Case, r.Subject, r.Transport))
		case r.Lenient:
			warnings = append(warnings, fmt.Sprintf("%s is listed as a known failure, but it has become more lenient, and allows what %s does on %s; remove it from the list", r.Case, r.Subject, r.Transport))
		}
	}
	return warnings
}

// Write writes the results as text, markdown, json, junit, or expect, which is a
// list of known failures that they satisfy.
func (rs Results) Write(w io.Writer, format string) error {
	switch format {
	case "expect":
		var b strings.Builder
		rs.writeKnown(&b)
		_, err := io.WriteString(w, b.String())
		return err
	case "junit":
		return rs.writeJUnit(w)
	}
	return render.Write(w, format, struct {
		Results `json:"results"`
	}{rs})
}
