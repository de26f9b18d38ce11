package profile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

const listedFunctions = 5

// Doc gives the top functions of each profile, and then all their stages side by side.
func (r *Result) Doc() (doc render.Doc) {
	doc = render.Doc{render.List{Title: "Provisional", Items: r.Provisional}}
	stages := render.Table{Title: "CPU time by stage", Head: slices.Concat([]string{"profile"}, record.Stages, []string{"a reply"}), Keys: 1}
	for _, p := range r.Profiles {
		top := render.Table{Title: fmt.Sprintf("%s (%d samples)", title(p), p.Samples), Head: []string{"function", "flat", "cum"}, Keys: 1}
		for _, f := range p.Top[:min(len(p.Top), listedFunctions)] {
			top.Add(f.Name, render.Percent(f.Flat), render.Percent(f.Cum))
		}
		doc = append(doc, top)
		shares := lists.Map(record.Stages, func(s string) string { return render.Percent(p.Stages[s]) })
		stages.Add(slices.Concat([]string{title(p)}, shares, []string{render.Duration(p.CPUNs)})...)
	}
	doc = append(doc, stages, render.List{Title: "No profile", Items: r.Failures})
	if len(r.Profiles) == 0 {
		return doc
	}
	return append(doc, render.Say("The .pprof files, and a flame graph (.svg) of each, are in %s. To look further:", r.Dir),
		render.Code(strings.Join(r.commands(), "\n")))
}

// commands returns the lines of pprof commands: one that opens a profile and, if
// two strategies shared a cell and codec, one that shows what the second lacks.
func (r *Result) commands() []string {
	file := func(p record.Profile) string { return render.Command(filepath.Join(r.Dir, p.Files["cpu"])) }
	// The strategy with the least checking makes the most telling base.
	first := r.Profiles[0]
	peers, _, _ := strings.Cut(first.Name, "/strategy=")
	rivals := slices.DeleteFunc(slices.Clone(r.Profiles[1:]), func(p record.Profile) bool { return !strings.HasPrefix(p.Name, peers+"/") })
	lines := []string{`go tool pprof -top \`, "  " + file(first)}
	if len(rivals) > 0 {
		base := slices.MinFunc(rivals, func(a, b record.Profile) int { return cmp.Compare(a.Stages["check"], b.Stages["check"]) })
		lines = append(lines, `go tool pprof -top -cum -diff_base \`, "  "+file(base)+` \`, "  "+file(first))
	}
	return lines
}

func title(p record.Profile) string {
	if cell, c, err := matrix.ParseName(p.Name); err == nil {
		return fmt.Sprintf("%s, %s %s on %s", c, cell.Shape, cell.Size, cell.Path)
	}
	return p.Name
}
