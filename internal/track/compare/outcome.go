// Package compare judges one set of benchmark results against another, and
// writes the outcome as text, Markdown or JSON.
package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// An Outcome is all that was found in comparing old with new.
type Outcome struct {
	Old         string          `json:"old"` // what was compared, as the user named it
	New         string          `json:"new"`
	Threshold   stats.Threshold `json:"threshold"`
	Comparisons []Comparison    `json:"comparisons"`
	Percentiles []Percentile    `json:"percentiles,omitempty"`
	OnlyOld     []string        `json:"only_old,omitempty"`
	OnlyNew     []string        `json:"only_new,omitempty"`
	NotReached  []string        `json:"not_reached,omitempty"` // packages that the change cannot affect
	Failures    []string        `json:"failures,omitempty"`    // any one of these fails the outcome
	Notes       []string        `json:"notes,omitempty"`       // advice, and what was left out on purpose
	Warnings    []string        `json:"warnings,omitempty"`    // reasons to doubt the outcome
	// Different says which requests the sides answered differently, and so may have
	// done other work for. An outcome with any is not cleared.
	Different []string `json:"different_replies,omitempty"`
	// Provisional says who was timed without having passed the whole suite.
	Provisional []string `json:"provisional,omitempty"`
	// Excuse says why it is right if nothing was compared, as when a shard was given
	// no benchmark. It can follow a colon.
	Excuse string `json:"-"`
	// Strict fails whatever both sides have and was not cleared.
	Strict bool `json:"-"`

	leftOut []string
}

// A Comparison is one benchmark in one unit, judged.
type Comparison struct {
	Name, Package string
	Unit          string // in base units, such as sec/op
	Test          stats.Test
	stats.Judgement
	// Causes explain one that is worse, likeliest first. They are nil if no profiles
	// were taken, and empty if the profiles do not explain it.
	Causes []Cause
}

// A Cause is a function whose cost grew.
type Cause struct {
	Function string  `json:"function"`
	File     string  `json:"file"`
	Line     int     `json:"line"`
	Delta    float64 `json:"delta"`   // in the comparison's unit
	Changed  bool    `json:"changed"` // the diff touches the function
}

// Fail adds a failure.
func (o *Outcome) Fail(format string, args ...any) { add(&o.Failures, format, args...) }

// Note adds a note.
func (o *Outcome) Note(format string, args ...any) { add(&o.Notes, format, args...) }

// Warn adds a warning.
func (o *Outcome) Warn(format string, args ...any) { add(&o.Warnings, format, args...) }

// LeaveOut warns that something which both sides have could not be compared.
func (o *Outcome) LeaveOut(format string, args ...any) {
	o.Warn(format, args...)
	add(&o.leftOut, format, args...)
}

// add adds a sentence to a list that does not have it.
func add(list *[]string, format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !slices.Contains(*list, sentence) {
		*list = append(*list, sentence)
	}
}

// A Status is what an outcome means for the change.
type Status int

// The statuses.
const (
	Passed          Status = iota // nothing is worse, or looks worse
	Failed                        // something is worse, or broke
	NothingCompared               // and no excuse applies
	Undecided                     // something looks worse, and the samples cannot tell
)

// Status returns the outcome's status and, unless that is Passed, the reason in a line.
func (o *Outcome) Status() (Status, string) {
	faults := []string{render.First(o.Failures), o.first(func(c Comparison) bool { return c.Verdict == stats.Worse }, "is worse")}
	if o.Strict {
		faults = append(faults, render.First(o.Different), render.First(o.leftOut), o.first(Comparison.open, "is not cleared"))
	}
	if faults = slices.DeleteFunc(faults, func(f string) bool { return f == "" }); len(faults) > 0 {
		return Failed, strings.Join(faults, "; ")
	}
	if len(o.Comparisons) == 0 && o.excuse() == "" {
		return NothingCompared, cmp.Or(render.First(o.leftOut), "no benchmark ran on both sides")
	}
	if reason := o.first(func(c Comparison) bool { return c.Undecided }, "looks worse"); reason != "" {
		return Undecided, reason
	}
	return Passed, ""
}

// excuse says why it is right that nothing was compared, or returns "". Packages that
// were not reached are no excuse if another was, and yielded nothing.
func (o *Outcome) excuse() string {
	if len(o.NotReached) > 0 && len(o.leftOut)+len(o.OnlyOld) == 0 {
		return cmp.Or(o.Excuse, "the change reaches no benchmark")
	}
	return o.Excuse
}

// open reports whether the comparison is neither cleared nor worse.
func (c Comparison) open() bool { return !c.Cleared && c.Verdict != stats.Worse }

// where returns the comparisons that pass a test.
func (o *Outcome) where(keep func(Comparison) bool) []Comparison {
	return slices.DeleteFunc(slices.Clone(o.Comparisons), func(c Comparison) bool { return !keep(c) })
}

// first says something of the first comparison that passes a test, and counts the rest.
func (o *Outcome) first(keep func(Comparison) bool, says string) string {
	var sentences []string
	for _, c := range o.where(keep) {
		sentences = append(sentences, fmt.Sprintf("%s %s in %s", c.Name, says, c.Unit))
	}
	return render.First(sentences)
}

// conclusion is the outcome in one line. It says "Cleared" only if all that was compared was.
func (o *Outcome) conclusion() (text string) {
	switch status, reason := o.Status(); {
	case status == Failed:
		text = "Failed: " + reason + "."
	case status == Undecided:
		text = "Undecided: " + reason + "."
	case len(o.Comparisons) == 0:
		text = "Nothing was compared: " + cmp.Or(reason, o.excuse()) + "."
	case o.Different != nil:
		text = "Not cleared: " + render.First(o.Different) + ". Only --strict fails on that."
	case slices.ContainsFunc(o.Comparisons, Comparison.open):
		most := 0.0
		for _, c := range o.where(Comparison.open) {
			_, _, bound := c.Test.Worsening(c.Change)
			most = max(most, bound)
		}
		text = o.first(Comparison.open, "could still be worse")
		if most <= float64(o.Threshold) { // it may even be better, in too few rounds to have met a rare stall
			text = o.first(Comparison.open, "is not yet cleared")
		} else if !math.IsInf(most, 0) {
			text += ", by up to " + render.Percent(math.Ceil(1000*most)/1000)
		}
		text = fmt.Sprintf("Open at %s: %s. Only --strict fails on that.", o.Threshold, text)
	default:
		text = fmt.Sprintf("Cleared at %s: nothing that was compared is worse by that much.", o.Threshold)
	}
	if len(o.leftOut) > 0 && len(o.Comparisons) > 0 {
		text += " Not all could be compared; see the warnings."
	}
	if len(o.Provisional) > 0 {
		text += " This is provisional."
	}
	return text
}
