package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
)

// notices are what a reader must know before any figure. They name at most so
// many of a subject's known failures, and with none put all who have any together.
func (r *report) notices(most int) (all []render.Paragraph) {
	add := func(mark, format string, args ...any) {
		all = append(all, render.Paragraph{Mark: mark, Text: fmt.Sprintf(format, args...), Tone: render.Bad})
	}
	for _, warning := range slices.Concat(r.run.Warnings, r.run.Different) {
		add("WARNING", "%s", warning)
	}
	known := func(c matrix.Contender) []string { return r.run.Subject(c.String()).Known }
	kind := func(c matrix.Contender) string {
		if most == 0 {
			return fmt.Sprint(len(known(c)) > 0)
		}
		return fmt.Sprint(known(c))
	}
	for _, alike := range groupBy(r.provisional(), kind) {
		switch cases := known(alike[0]); {
		case len(cases) == 0:
			add("PROVISIONAL", "The suite was not played against %s.", strategies(alike))
		case most == 0:
			add("PROVISIONAL", "%s failed required cases, listed as known.", strategies(alike))
		default:
			add("PROVISIONAL", "%s failed %s, listed as known: %s.",
				strategies(alike), render.Plural(len(cases), "required case"), render.Join(cases, most))
		}
	}
	if failed := r.run.Failed(); failed != nil {
		add("FAIL", "Not ranked where they failed: %s.", join(failed, r.fault))
	}
	oneCell := filter(r.run.Excluded, func(e record.Exclusion) bool { return e.Shape != "" })
	for _, alike := range groupBy(oneCell, func(e record.Exclusion) matrix.Shape { return e.Shape }) {
		add("LEFT OUT", "%s, for %s: %.300s", join(alike, record.Exclusion.String), join(alike, excluded), alike[0].Reason)
	}
	if s := r.run.Shard; s != nil && s.Count > 1 {
		add("WARNING", "This is only shard %s. For the whole run's answer, give all the shards to acp-bench report.", s)
	}
	if steal := r.run.Machine.Steal; steal > record.HighSteal {
		add("WARNING", "Steal was high: the host took %s of the CPU's time, which blurs differences.", percent(steal))
	}
	if what := r.repeated(); what != nil {
		add("WARNING", "Too few distinct payloads for %s. A processor learns what it repeats, so those times may be too low.",
			strings.Join(what, ", and for "))
	}
	for _, note := range r.run.Notes {
		add("NOTE", "%s", note)
	}
	return all
}

// excluded says what an exclusion is from.
func excluded(e record.Exclusion) string {
	switch {
	case e.Shape != "":
		return cellName(matrix.Cell{Path: e.Path, Shape: e.Shape, Size: e.Size})
	case e.Path != "":
		return string(e.Path)
	}
	return "every path"
}

func (r *report) provisional() (all []matrix.Contender) {
	for _, s := range r.run.Subjects {
		if s.Provisional {
			all = append(all, s.Contender)
		}
	}
	return all
}

// repeated names what had too few distinct payloads. Any recording has some rare
// messages, so its cells count by their bytes.
func (r *report) repeated() (what prose) {
	cells := slices.Clone(r.run.Method.Repeated)
	if c := r.Coverage; c != nil {
		for _, w := range slices.Concat(r.run.Traffic.Mix, r.run.Traffic.Calls) {
			cells = slices.DeleteFunc(cells, w.Describes)
		}
		if part := float64(c.RepeatedBytes) / float64(c.TimedBytes); part >= advice.Negligible {
			what.say("%s of the timed traffic (a longer recording has more)", percent(min(part, 1)))
		}
	}
	if len(cells) > 0 {
		what = append(what, payloadNames(cells))
	}
	return what
}
