package record

import (
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

// A Failure is a fault that cost a subject numbers.
type Failure struct {
	Subject string      // a Contender's String
	Path    matrix.Path // empty for every path
	Reason  string
}

// Failures returns the exclusions for a fault, and then the required cases that
// failed and were not known to.
func (r *Run) Failures() (all []Failure) {
	for _, e := range r.Excluded {
		if e.Failed {
			all = append(all, Failure{e.String(), e.Path, e.Reason})
		}
	}
	for _, f := range r.Suite {
		if !f.Required || f.Status != Fail || slices.Contains(r.Subject(f.Subject).Known, f.Case) {
			continue
		}
		path := matrix.Path(f.Transport)
		if !slices.Contains(matrix.Paths, path) {
			path = ""
		}
		all = append(all, Failure{f.Subject, path, "case " + f.Case})
	}
	return all
}

// Failed returns the first failure of each subject that had to pass.
func (r *Run) Failed() (firsts []Failure) {
	seen := map[string]bool{}
	for _, f := range r.Failures() {
		if !seen[f.Subject] && !r.Subject(f.Subject).Reference {
			seen[f.Subject], firsts = true, append(firsts, f)
		}
	}
	return firsts
}

// Bars returns a test of whether a contender failed on a path.
func (r *Run) Bars() func(matrix.Contender, matrix.Path) bool {
	failures := r.Failures()
	return func(c matrix.Contender, path matrix.Path) bool {
		return slices.ContainsFunc(failures, func(f Failure) bool {
			return f.Subject == c.String() && (f.Path == "" || f.Path == path || f.Path == path.Transport())
		})
	}
}

// Caveat says why someone's figures are provisional, given their known failures.
// It is no sentence at all if they have none.
func Caveat(who string, known []string) []string {
	if len(known) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s is known to fail %s", who, strings.Join(known, ", "))}
}

// Caveat is [Caveat] for a stored subject, which may instead have been timed on a replay.
func (s Subject) Caveat(who string) []string {
	if s.Provisional && len(s.Known) == 0 {
		return []string{who + " was not put through the suite"}
	}
	return Caveat(who, s.Known)
}

// Subject returns the subject with a contender's name, or else the zero Subject.
func (r *Run) Subject(name string) Subject {
	if i := slices.IndexFunc(r.Subjects, func(s Subject) bool { return s.String() == name }); i >= 0 {
		return r.Subjects[i]
	}
	return Subject{}
}
