package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
)

func codecName(name string) string {
	for _, c := range catalog.Builtin.Codecs {
		if c.Name == name {
			return c.Words
		}
	}
	return name
}

// strategyLegend explains those of some designs that were timed.
func (r *report) strategyLegend(designs []catalog.Strategy) string {
	var said prose
	for _, s := range designs {
		if slices.ContainsFunc(r.Contenders, func(c matrix.Contender) bool { return c.Strategy == s.Name && !c.Outside() }) {
			said.say("%s %s.", s.Name, s.Words)
		}
	}
	return said.String()
}

// legend explains the strategies that were timed.
func (r *report) legend() string { return r.strategyLegend(catalog.Builtin.Strategies) }

// cellLegend explains the generated shapes and the paths among cells.
func cellLegend(cells ...matrix.Cell) string {
	var said prose
	for _, s := range payloads.Shapes {
		if slices.ContainsFunc(cells, func(c matrix.Cell) bool { return c.Shape == s.Name }) {
			said.say("%s: %s.", s.Name, s.Words)
		}
	}
	for _, on := range groupBy(cells, pathOf) {
		said.say("%s: %s.", on[0].Path, on[0].Path.Words())
	}
	return said.String()
}

// weighing says how the answer weighs its cells.
func (r *report) weighing() string {
	return map[advice.MixSource]string{
		advice.GivenMix:    "The answer is for the mix that you gave.",
		advice.RecordedMix: "The answer is for the mix of replies in your traffic.",
		advice.DefaultMix:  "Each shape and size counts equally (see --mix).",
	}[r.MixSource]
}

func (r *report) origin() string {
	run, m := r.run, r.run.Machine
	source := "commit " + run.Commit.Short()
	if run.Project.Hash != "" {
		source = fmt.Sprintf("of a project at commit %s (acp-bench at %s)", run.Project.Short(), run.Commit.Short())
	}
	for _, s := range run.Subjects {
		if s.Revision != "" {
			source += fmt.Sprintf(", %s from %s", s, s.Revision)
		}
	}
	return fmt.Sprintf("acp-bench run %s, %s, %s, on %s (%s, %s/%s) with %s.", run.ID, source, render.Plural(run.Rounds, "round"),
		cmp.Or(m.CPU, "unknown CPU"), render.Plural(m.Cores, "core"), m.OS, m.Arch, run.Go)
}

// method says how the figures were taken and judged.
func (r *report) method() render.List {
	return render.List{Items: []string{
		"A cell is one shape of reply, at one size, on one path. " + cellLegend(r.Cells...),
		"A contender is a strategy under a codec, or an outside subject. " +
			r.strategyLegend(slices.Concat(catalog.Builtin.Strategies, catalog.References)),
		"A round is a fresh process for each contender, and gives one sample of each. Within it, rivals take turns in short bursts. " +
			"The typical time best fits the median ratios of their bursts, which cancels the machine's drift and sets stalls aside. " +
			"Where a run has the plain mean, which drops nothing, nobody wins while that says otherwise. CPU time includes garbage collection.",
		r.sampling().String(),
		"With no mix, a contender's score in a round is the geometric mean of its cells, and with one it is the mean time of a reply. " + r.weighing(),
		"Verdicts come from a paired t-test on the rounds, with Holm's correction. A tie is a difference under 1%, or one that the test " +
			"does not show and whose interval is within 10%. Intervals are at 95% and not corrected, so a tie's may exclude zero. " + doubtsNote,
	}}
}

// sampling says what was particular to this run.
func (r *report) sampling() (said prose) {
	switch m := r.run.Method; {
	case !m.Fresh:
		said.say("This run repeated one payload.")
	case m.Repeated != nil:
		said.say("This run used fresh payloads, but had too few for %s.", payloadNames(m.Repeated))
	default:
		said.say("This run used fresh payloads.")
	}
	if r.run.Method.OneCPU {
		said.say("Over a wire, the driver and the subject shared one CPU.")
	}
	if steal := r.run.Machine.Steal; steal > 0 {
		said.say("The host took away %s of the CPU's time.", render.Percent(steal))
	}
	if t := r.run.Traffic; t != nil && len(t.Calls) > 0 {
		said.say("No strategy touches a recorded notification or request, so those are timed as unchecked.")
	}
	return said
}
