// Package check gathers what the suite finds for several subjects, sets it
// against a list of known failures, and writes it for people and for programs.
package check

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/suite"
)

// A Finding is one of the suite's, and whether it is listed as a known failure.
type Finding struct {
	record.Finding
	Expected bool `json:"expected,omitempty"`
}

// A standing is what a finding means, given the list of known failures.
type standing int

const (
	passed  standing = iota
	skipped          // listed or not
	differs          // it failed, but need not pass
	failed
	known // it failed, as listed
	fixed // it is listed, but no longer fails
)

func (f Finding) standing() standing {
	breaks := f.Status == record.Fail && f.Required
	switch {
	case f.Status == record.Skip:
		return skipped
	case breaks && f.Expected:
		return known
	case breaks:
		return failed
	case f.Expected:
		return fixed
	case f.Status == record.Fail:
		return differs
	}
	return passed
}

// Findings are in the order of their subjects, and then of their transports.
type Findings []Finding

// Judge marks the findings that are listed.
func Judge(found []record.Finding, list Known) (fs Findings) {
	for _, f := range found {
		fs = append(fs, Finding{f, list.has(f) && !suite.DidNotStart(f)})
	}
	return fs
}

// where returns the findings that pass a test, or nil.
func (fs Findings) where(keep func(Finding) bool) (some Findings) {
	for _, f := range fs {
		if keep(f) {
			some = append(some, f)
		}
	}
	return some
}

func (fs Findings) with(standings ...standing) Findings {
	return fs.where(func(f Finding) bool { return slices.Contains(standings, f.standing()) })
}

// by divides the findings by a key, in the order that the keys first appear.
func (fs Findings) by(key func(Finding) string) (groups []Findings) {
	for _, k := range fs.keys(key) {
		groups = append(groups, fs.where(func(f Finding) bool { return key(f) == k }))
	}
	return groups
}

// keys returns each key once.
func (fs Findings) keys(key func(Finding) string) (keys []string) {
	for _, f := range fs {
		if !slices.Contains(keys, key(f)) {
			keys = append(keys, key(f))
		}
	}
	return keys
}

func caseOf(f Finding) string    { return f.Case }
func subjectOf(f Finding) string { return f.Subject }
func runOf(f Finding) string     { return f.Subject + " on " + f.Transport }

// Breaches returns the failures of required cases that are not listed.
func (fs Findings) Breaches() Findings { return fs.with(failed) }

// Excused returns the failures of required cases that are listed.
func (fs Findings) Excused() Findings { return fs.with(known) }

// Stale returns the listed cases that no longer fail.
func (fs Findings) Stale() Findings { return fs.with(fixed) }

// Cases names each case once.
func (fs Findings) Cases() []string { return fs.keys(caseOf) }

// Findings returns the findings as a run stores them.
func (fs Findings) Findings() (stored []record.Finding) {
	for _, f := range fs {
		stored = append(stored, f.Finding)
	}
	return stored
}

// Empty reports whether every case was skipped.
func (fs Findings) Empty() bool { return len(fs.with(skipped)) == len(fs) }

// Problem says in a few words why the findings are not acceptable, or returns "".
func (fs Findings) Problem() string {
	var problems []string
	if n := len(fs.with(failed)); n > 0 {
		problems = append(problems, render.Plural(n, "failure of a required case", "failures of required cases"))
	}
	if n := len(fs.with(fixed)); n > 0 {
		problems = append(problems, render.Plural(n, "known failure now passes", "known failures now pass"))
	}
	return strings.Join(problems, "; ")
}

// Warnings names the cases that were listed, as known failures or in a subject's
// hello, and were not put to the test.
func (fs Findings) Warnings() (warnings []string) {
	for _, f := range fs.with(skipped) {
		if f.Expected {
			warnings = append(warnings, fmt.Sprintf("%s is listed as a known failure, but %s skipped it on %s", f.Case, f.Subject, f.Transport))
		} else if !suite.IsOwn(f.Case) && !slices.Contains(suite.Cases(), f.Case) {
			warnings = append(warnings, fmt.Sprintf("%s lists %s, which is no case of the suite; begin your own with own/", f.Subject, f.Case))
		}
	}
	return warnings
}

// Write writes the findings as text, markdown, json, junit, or expect, which is a
// list of known failures that they satisfy.
func (fs Findings) Write(w io.Writer, format string) error {
	switch format {
	case "expect":
		return fs.writeKnown(w)
	case "junit":
		return fs.writeJUnit(w)
	}
	return render.Write(w, format, struct {
		Findings `json:"results"`
	}{fs})
}
