package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/report/page"
	"github.com/acp-bench/acp-bench/internal/stats"
)

const transportAxis = "transport"

// answerSection is the first screen. It has a brief for every codec and baseline.
func (r *report) answerSection() page.Section {
	codecs := page.Choice{Axis: codecPicker.Axis}
	for _, codec := range lists.Unique(append([]string{r.Brief.Codec}, r.Results.Codecs()...), strings.Clone) {
		baselines := page.Choice{Axis: baselinePicker.Axis}
		for j, b := range r.baselines() {
			baselines.Views = append(baselines.Views, page.View{Value: b.String(), Packed: j > 0, Parts: r.briefParts(r.BriefFor(codec, b))})
		}
		codecs.Views = append(codecs.Views, r.codecView(codec, baselines))
	}
	section := page.Section{ID: "answer", Title: "Which subject?", Pickers: r.pickers(), Parts: []page.Part{codecs}}
	if r.Brief.Codec != matrix.OwnCodec {
		section.Title, section.Note = "Which strategy?", "A strategy makes sure that a reply can be encoded. Choose your transport below."
	}
	return section
}

// briefParts gives every pick's gist on a card, and the chosen one's in full.
func (r *report) briefParts(b advice.Brief) []page.Part {
	a := r.answer(b)
	if len(b.Picks) == 0 {
		return []page.Part{page.In("verdict", page.Text{render.Heading(a.Headline.Text), render.List{Items: a.Traffic}})}
	}
	cards, views := page.Cards{Axis: transportAxis}, page.Choice{Axis: transportAxis}
	var missing []page.View // after the rest, so that none is the default
	for _, s := range advice.Situations {
		picks := lists.Filter(b.Picks, func(p advice.Pick) bool { return p.Situation == s })
		for _, p := range picks {
			card := r.card(p)
			cards.Cards, views.Views = append(cards.Cards, card), append(views.Views, page.View{Value: card.Value, Parts: r.pickParts(b, p)})
		}
		if picks == nil && b.Codec != matrix.OwnCodec {
			cards.Cards = append(cards.Cards, page.Card{Value: string(s), Title: ifTransport(s), Gist: "No answer", Note: "not ranked with " + codecName(b.Codec)})
			missing = append(missing, page.View{Value: string(s), Parts: []page.Part{page.Text{render.Paragraph{Text: howToTime(b.Codec, s)}}}})
		}
	}
	views.Views = append(views.Views, missing...)

	lead := page.Text{render.List{Items: a.Traffic}}
	if r.hardlyMatters(b) {
		lead = page.Text{render.Heading(a.Headline.Text), lead[0], render.Paragraph{Text: "For the replies alone:", Tone: render.Bold}}
	}
	parts := []page.Part{page.In("verdict", lead)}
	if len(cards.Cards) > 1 {
		parts = append(parts, cards)
	}
	return slices.Concat(parts, []page.Part{views}, tableParts(a.Parts...))
}

// hardlyMatters reports whether the headline is about recorded traffic, in which
// the replies are too small a part for any pick to be worth much.
func (r *report) hardlyMatters(b advice.Brief) bool {
	return b.Whole != nil && b.Whole.HardlyMatters && r.MixSource != advice.GivenMix
}

func ifTransport(s advice.Situation) string {
	return "If your transport " + transports[s].name + transports[s].gloss
}

func (r *report) card(p advice.Pick) page.Card {
	card := page.Card{Value: string(p.Situation), Title: ifTransport(p.Situation), Gist: p.Use.Strategy, Class: r.class(p.Use.Strategy), Note: r.grounds(p.Choice, "")}
	if p.Worth != nil && p.Worth.Change.Verdict == stats.Better {
		card.Note += fmt.Sprintf("; saves %s a reply", render.Duration(p.Worth.SavedNs()))
	}
	if p.Use.Outside() {
		card.Value, card.Title = string(p.Path), "Timed "+over(p.Path)
	}
	return card
}

// pickParts is the answer for one kind of transport, in words beside one chart.
func (r *report) pickParts(b advice.Brief, p advice.Pick) []page.Part {
	b.Picks = []advice.Pick{p}
	a, gaps := r.answer(b), r.pickGaps(p)
	points := lists.Filter(a.Points, func(s string) bool { return s != untimed(b) && !slices.Contains(gaps, s) }) // shown elsewhere
	legend := append(slices.Clip(a.Legend), r.price(p.Ranking.Standings))

	var headline render.Block = render.Heading(a.Headline.Text)
	if r.hardlyMatters(b) {
		headline = render.Paragraph{}
	}
	width, places := 360.0, render.Table{}
	if p.Use.Outside() {
		width, places = 440, a.Table
	}
	return []page.Part{
		page.In("pair pick",
			page.In("verdict", page.Text{headline, figuresOf(p)}, page.In("cautions", page.Text(paragraphs(gaps)))),
			page.In("standings", page.Text{faint("Mean time a reply %s (%s). Shorter is better.", over(p.Path), pathWords[p.Path])},
				page.Chart{Drawing: r.rankingChart(p.Ranking, width)}, r.strategyKey(p.Ranking)),
			page.In("points", page.Text{render.List{Items: points}}),
		),
		page.Text{places, render.Fold{Title: "What was timed", Body: render.Doc{render.List{Items: legend}}}},
	}
}

// figuresOf gives the figures behind a pick's headline.
func figuresOf(p advice.Pick) render.Paragraph {
	g := p.Worth
	if g == nil {
		return render.Paragraph{}
	}
	interval := ""
	if !g.Change.Untested() {
		interval = fmt.Sprintf(" (95%% interval of the change: %s)", render.Interval(g.Change.Low, g.Change.High))
	}
	return render.Say("A reply takes %s, against %s with %s%s.", render.Duration(g.Ns), render.Duration(g.AgainstNs), beside(p.Use, g.Against), interval)
}

// strategyKey explains the built-in strategies of a ranking, in its order.
func (r *report) strategyKey(ranking *advice.Ranking) (key page.Key) {
	for _, s := range ranking.Standings {
		if i := slices.Index(catalog.Builtin.Axes().Strategies, s.Strategy); i >= 0 && !s.Outside() {
			key = append(key, page.Swatch{Class: r.class(s.Strategy), Name: s.Strategy, Words: catalog.Builtin.Strategies[i].Words})
		}
	}
	return key
}

// rankingSection sets all codecs and outside subjects side by side.
func (r *report) rankingSection(against []*report) page.Section {
	section := page.Section{ID: "rankings", Title: "Rankings",
		Note: "Mean time a reply over the mix, with 95% intervals. Bold marks the leader, and any that it was not shown to beat."}
	for _, c := range lists.Filter(r.conclusions(), func(c conclusion) bool { return c.ranking != nil }) {
		words := append(paragraphs(append([]string{c.Limits}, c.Cautions...)), r.rankingTable("The ranking in figures", c.ranking).Folded())
		section.Parts = append(section.Parts, page.Text{render.Heading(c.Situation + ": " + c.Choice)},
			page.In("pair", page.Chart{Drawing: r.rankingChart(c.ranking, 440)}, page.In("", page.Text(words))))
	}
	if section.Parts != nil {
		section.Parts = append(section.Parts, page.Choice{Axis: baselinePicker.Axis, Views: lists.Map(against, func(v *report) page.View {
			return page.View{Value: v.Baseline.String(), Packed: v.Baseline != r.Baseline, Parts: []page.Part{page.Text(paragraphs(v.remarks()))}}
		})})
		section.Parts = append(section.Parts, tableParts(r.mixTable())...)
	}
	return section
}
