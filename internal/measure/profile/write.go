package profile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

const listedFunctions = 5

// Doc gives the top functions of each profile, and then all their stages side by side.
func (s *Summary) Doc() (doc render.Doc) {
	doc = render.Doc{render.List{Title: "Provisional", Items: s.Provisional}}
	stages := render.Table{Title: "CPU time by stage", Head: []string{"profile"}, Keys: 1}
	for _, p := range s.Profiles {
		top := render.Table{Title: fmt.Sprintf("%s (%d samples)", title(p.Name), p.Samples), Head: []string{"function", "flat", "cum"}, Keys: 1}
		for _, f := range p.Top[:min(len(p.Top), listedFunctions)] {
			top.Add(f.Name, render.Percent(f.Flat), render.Percent(f.Cum))
		}
		doc = append(doc, top)
		row := []string{title(p.Name)}
		for _, stage := range record.Stages {
			stages.Put(row, stage, render.Field{Text: render.Percent(p.Stages[stage])})
		}
		if p.CPUNs > 0 {
			stages.Put(row, "a reply", render.Field{Text: render.Duration(p.CPUNs)})
		}
	}
	doc = append(doc, stages)
	for _, own := range s.Own {
		doc = append(doc, render.Say("%s, by its own profiler:", title(own.Name)), render.Code(own.Open))
	}
	doc = append(doc, render.List{Title: "No profile", Items: s.Failures})
	if len(s.Profiles) == 0 {
		return doc
	}
	return append(doc, render.Say("The .pprof files, and a flame graph (.svg) of each, are in %s. To look further:", s.Dir),
		render.Code(strings.Join(s.commands(), "\n")))
}

// commands returns the lines of pprof commands: one that opens a profile and, if
// two strategies shared a cell and codec, one that shows what the second lacks.
func (s *Summary) commands() []string {
	file := func(p record.Profile) string { return render.Command(filepath.Join(s.Dir, p.Files["cpu"])) }
	first := s.Profiles[0]
	lines := []string{`go tool pprof -top \`, "  " + file(first)}
	cellAndCodec, _, _ := strings.Cut(first.Name, "strategy=")
	others := slices.DeleteFunc(slices.Clone(s.Profiles[1:]), func(p record.Profile) bool { return !strings.HasPrefix(p.Name, cellAndCodec) })
	if len(others) > 0 {
		// The strategy with the least checking makes the most telling base.
		base := slices.MinFunc(others, func(a, b record.Profile) int { return cmp.Compare(a.Stages["check"], b.Stages["check"]) })
		lines = append(lines, `go tool pprof -top -cum -diff_base \`, "  "+file(base)+` \`, "  "+file(first))
	}
	return lines
}

func title(name string) string {
	if cell, c, err := matrix.ParseName(name); err == nil {
		return fmt.Sprintf("%s, %s %s on %s", c, cell.Shape, cell.Size, cell.Path)
	}
	return name
}
