package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// inTraffic sets an answer, which is about replies, in all of the recorded traffic.
func (r *report) inTraffic(a answer, b advice.Brief) answer {
	if r.run.Traffic == nil {
		return a
	}
	if r.Coverage == nil {
		a.Traffic = []string{"This run timed only the replies in its traffic, and did not record what share of the bytes they are."}
		return a
	}
	w, replies := b.Whole, render.Percent(r.run.Traffic.Share(r.run.Traffic.Replies))
	a.Traffic = sentences(r.shares(), r.strategyWorth(b), codecWorth(b))
	switch {
	case r.MixSource == advice.GivenMix: // the reader has asked about other replies
		return a
	case w == nil:
		a.Headline.Text += fmt.Sprintf(" That is for the replies alone, which are %s of this traffic's bytes.", replies)
		return a
	case !w.HardlyMatters && w.Strategy != nil:
		a.Headline.Text += fmt.Sprintf(" Over all of this traffic, the strategy is worth about %s.", roughPercent(-w.Strategy.Change.Delta))
	case w.HardlyMatters:
		a.Headline.Text = fmt.Sprintf("No strategy was timed, as replies are %s of this traffic", replies)
		if w.Strategy != nil {
			a.Headline.Text = fmt.Sprintf("With %s, the strategy is worth %s on this traffic", codecName(b.Codec), render.Percent(-w.Strategy.Change.Delta))
		}
		a.Headline.Text += ", so it hardly matters: take the simplest that passes"
		if len(w.Strategies) > 0 {
			a.Headline.Text += ", which here is " + w.Strategies[0].Strategy
		}
		a.Headline.Text += "."
		a.Headline.Winners = notNull(w.Strategies)
		a.Points, a.Parts = nil, nil
	}
	a.Table.Note = "This table is for the replies alone."
	// What a codec saves on the replies alone would only mislead.
	a.Points = lists.Filter(a.Points, func(point string) bool { return point != otherCodecs(b.Picks[0]) })
	if faster := fasterCodecs(w); faster != nil {
		a.Headline.Text += fmt.Sprintf(" The fastest codec, %s, saves %s of the time spent encoding.", faster[0].Codec, roughPercent(-faster[0].Change.Delta))
	}
	if timed := r.Coverage.Timed(); timed < 1-advice.Negligible {
		a.Headline.Text += fmt.Sprintf(" But what was timed stands for only %s of the bytes.", render.Percent(timed))
	}
	return a
}

func (a answer) traffic() render.List {
	return render.List{Title: "Over all of the recorded traffic:", Items: a.Traffic}
}

func (r *report) shares() string {
	t, whose := r.run.Traffic, "The traffic"
	if t.Side != "" {
		whose = "What the " + t.Side + " sent"
	}
	return fmt.Sprintf("%s is %s, %s: replies are %s of the bytes, notifications %s and requests %s. What was timed stands for %s.",
		whose, render.Plural(t.Total().Messages, "message"), render.Bytes(float64(r.Coverage.Bytes)),
		render.Percent(t.Share(t.Replies)), render.Percent(t.Share(t.Notifications)), render.Percent(t.Share(t.Requests)),
		render.Percent(r.Coverage.Timed()))
}

func (r *report) strategyWorth(b advice.Brief) string {
	const lead = "The strategy touches only replies"
	switch w := b.Whole; {
	case b.Codec == matrix.OwnCodec:
		return "Your subjects were timed on the replies alone, so their ranking speaks only for those."
	case w == nil:
		return lead + ". What it and the codec are worth over the whole takes a full run with --path encode."
	case w.Strategies == nil:
		return lead + ", and there were none to time."
	case w.Strategy == nil:
		return lead + ". What it is worth over the whole takes a run of two or more."
	}
	g := b.Whole.Strategy
	return fmt.Sprintf("%s. Encoding the whole traffic with %s takes %s under the slowest, %s; the fastest, %s, saves %s.",
		lead, codecName(b.Codec), render.Duration(g.AgainstNs), g.Against.Strategy, g.Strategy, saving(g.Change))
}

func codecWorth(b advice.Brief) string {
	const lead = "The codec touches every message. "
	switch {
	case b.Whole == nil:
		return ""
	case b.Whole.Codecs == nil:
		return lead + "What it is worth takes a run of two or more."
	}
	figures := lists.Map(b.Whole.Codecs, func(g advice.Gap) string {
		figure := fmt.Sprintf("%s time with %s", lessOrMore(g.Change.Delta), codecName(g.Codec))
		if !g.Change.Verdict.Decided() {
			figure += " (" + g.Change.Finding() + ")"
		}
		return figure
	})
	return fmt.Sprintf("%sAgainst %s, the whole traffic takes %s.", lead, codecName(b.Codec), render.Join(figures, len(figures)))
}

func fasterCodecs(w *advice.Whole) []advice.Gap {
	return lists.Filter(w.Codecs, func(g advice.Gap) bool { return g.Change.Verdict == stats.Better })
}

// callLegend explains the cells that hold no replies, or returns "".
func (r *report) callLegend() string {
	if t := r.run.Traffic; t == nil || len(t.Calls) == 0 {
		return ""
	}
	return "A shape that begins recorded-notification or recorded-request holds such messages instead. No strategy touches them, so they are timed as unchecked."
}

// repeated names what had too few distinct payloads, or returns "". Any recording
// has some rare messages, so its cells count by their bytes.
func (r *report) repeated() string {
	cells, c := r.run.Method.Repeated, r.Coverage
	var what []string
	if c != nil {
		weights := slices.Concat(r.run.Traffic.Mix, r.run.Traffic.Calls)
		for _, w := range weights {
			cells = slices.DeleteFunc(slices.Clone(cells), w.Describes)
		}
		if share := float64(c.RepeatedBytes) / float64(c.TimedBytes); share >= advice.Negligible {
			what = append(what, roughPercent(min(share, 1))+" of the timed traffic (a longer recording has more)")
		}
	}
	if len(cells) > 0 {
		what = append(what, cellsInBrief(cells, matrix.Encode))
	}
	return strings.Join(what, ", and for ")
}
