package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

// notices are what a reader must know before any figure.
func (r *report) notices() []render.Paragraph { return r.noticesNaming(math.MaxInt) }

// noticesNaming names at most so many known failures of each subject.
func (r *report) noticesNaming(most int) (all []render.Paragraph) {
	add := func(mark, format string, args ...any) {
		all = append(all, render.Paragraph{Mark: mark, Text: fmt.Sprintf(format, args...), Tone: render.Bad})
	}
	for _, warning := range r.run.Warnings {
		add("WARNING", "%s", warning)
	}
	for _, alike := range lists.Group(r.provisional(), func(s record.Subject) string { return strings.Join(s.Known, "\n") }) {
		add("PROVISIONAL", "%s failed %s, listed as known: %s.", render.Join(lists.Map(alike, record.Subject.String), len(alike)),
			render.Plural(len(alike[0].Known), "required case"), render.Join(alike[0].Known, most))
	}
	if failed := r.run.Failed(); failed != nil {
		add("FAIL", "Not ranked where they failed: %s.", render.Join(lists.Map(failed, r.fault), 4))
	}
	if s := r.run.Shard; s != nil && s.Count > 1 {
		add("WARNING", "This is only shard %s. For the whole run's answer, give all the shards to acp-bench report.", s)
	}
	if steal := r.run.Machine.Steal; steal > record.HighSteal {
		add("WARNING", "Steal was high: the host took %s of the CPU's time, which blurs differences.", roughPercent(steal))
	}
	if what := r.repeated(); what != "" {
		add("WARNING", "Too few distinct payloads for %s. A processor learns what it repeats, so those times may be too low.", what)
	}
	return all
}

func (r *report) noticeTexts() []string {
	return lists.Map(r.notices(), func(p render.Paragraph) string { return p.Text })
}

func (r *report) provisional() []record.Subject {
	return lists.Filter(r.run.Subjects, func(s record.Subject) bool { return s.Provisional })
}
