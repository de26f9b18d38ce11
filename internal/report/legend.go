package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
)

func codecName(name string) string {
	if i := slices.Index(catalog.Builtin.Axes().Codecs, name); i >= 0 {
		return catalog.Builtin.Codecs[i].Words
	}
	return name
}

// strategyLegend explains the built-in strategies of a brief.
func strategyLegend(b advice.Brief) render.List {
	l := render.List{Title: "A strategy makes sure that a reply can be encoded. Only those that pass the suite are ranked:"}
	for _, s := range catalog.Builtin.Strategies {
		ranks := func(p advice.Pick) bool {
			return slices.ContainsFunc(p.Ranking.Standings, func(in advice.Standing) bool { return in.Strategy == s.Name && !in.Outside() })
		}
		if slices.ContainsFunc(b.Picks, ranks) {
			l.Items = append(l.Items, s.Name+" "+s.Words)
		}
	}
	return l
}

// shapeLegend explains the generated shapes among cells, or returns "".
func shapeLegend(cells []matrix.Cell) string {
	var words []string
	for _, s := range payloads.Shapes {
		if slices.ContainsFunc(cells, func(c matrix.Cell) bool { return c.Shape == s.Name }) {
			words = append(words, fmt.Sprintf("%s (%s)", s.Name, s.Words))
		}
	}
	if words == nil {
		return ""
	}
	return "Shapes: " + strings.Join(words, ", ") + "."
}

var pathWords = map[matrix.Path]string{
	matrix.Encode: "making the reply's bytes",
	matrix.Wrap:   "marshalling the result, then its envelope",
	matrix.Stdio:  "a round trip over pipes",
	matrix.WS:     "a round trip over a WebSocket",
	matrix.HTTP:   "a round trip over HTTP",
	matrix.Memory: "a round trip in one process",
}

// over says where a time was taken.
func over(path matrix.Path) string {
	switch path {
	case matrix.Memory:
		return "in memory"
	case matrix.Encode, matrix.Wrap:
		return "on " + string(path)
	}
	return "over " + string(path)
}

// pathLegend explains the paths among cells, or returns "".
func pathLegend(cells []matrix.Cell) string {
	paths := lists.Keys(cells, func(c matrix.Cell) matrix.Path { return c.Path })
	words := lists.Map(paths, func(p matrix.Path) string {
		return fmt.Sprintf("%s (%s)", p, cmp.Or(pathWords[p], "unknown"))
	})
	if len(words) == 0 {
		return ""
	}
	return "Paths: " + strings.Join(words, ", ") + "."
}

// legend says what the figures of a brief were taken from.
func (r *report) legend(b advice.Brief) []string {
	if len(b.Picks) == 0 {
		return nil
	}
	var cells []matrix.Cell
	for _, p := range b.Picks {
		cells = slices.Concat(cells, lists.Map(p.Ranking.Shares, func(s advice.Share) matrix.Cell { return s.Cell }),
			lists.Map(p.Upsets, func(u advice.Upset) matrix.Cell { return *u.Cell }))
	}
	mix := map[advice.MixSource]string{
		advice.GivenMix:    "the mix that you gave",
		advice.RecordedMix: "the mix of replies in your traffic",
		advice.DefaultMix:  "equal bytes of each shape and size (see report --mix)",
	}[r.MixSource]
	times := "Times are means over " + mix + ", with 95% intervals."
	return sentences(shapeLegend(cells), pathLegend(cells), times)
}

// sampling says by which method the run's samples were taken.
func (r *report) sampling() string {
	m := r.run.Method
	text := "Each cell repeated one payload, which a processor can learn."
	if m.Fresh {
		text = "Each operation met another payload than the one before."
	}
	if m.OneCPU {
		text += " In round trips, the driver and the subject shared one CPU."
	} else {
		text += " In round trips, the system placed the driver and the subject."
	}
	if steal := r.run.Machine.Steal; steal > 0 {
		text += fmt.Sprintf(" The host took away %s of the CPU's time.", render.Percent(steal))
	}
	return text
}
