package profile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

const listedFunctions = 5

// Write writes the result as "text", "markdown" or "json".
func (r *Result) Write(w io.Writer, format string) error {
	var b bytes.Buffer
	switch format {
	case "json":
		return render.JSON(w, r)
	case "markdown":
		r.markdown(&b)
	default:
		r.text(&b)
	}
	_, err := b.WriteTo(w)
	return err
}

func (r *Result) text(b *bytes.Buffer) {
	for _, p := range r.Profiles {
		render.Wrap(b, "", fmt.Sprintf("%s (%d samples)", title(p), p.Samples))
		for _, stage := range Stages {
			fmt.Fprintf(b, "  %s %s", stage, percent(p.Stages[stage]))
		}
		fmt.Fprintf(b, "\n  %6s %6s\n", "flat", "cum")
		for _, f := range p.Top[:min(len(p.Top), listedFunctions)] {
			fmt.Fprintf(b, "  %6s %6s  %.*s\n", percent(f.Flat), percent(f.Cum), render.Width-17, render.Text(f.Name))
		}
		b.WriteByte('\n')
	}
	for _, failure := range r.Failures {
		render.Wrap(b, "No profile: ", failure)
	}
	if len(r.Profiles) > 0 {
		render.Wrap(b, "", "The .pprof files, and a flame graph (.svg) of each, are in "+r.Dir+". To look further:")
		for _, line := range r.commands() {
			fmt.Fprintf(b, "  %s\n", render.Text(line))
		}
	}
}

func (r *Result) markdown(b *bytes.Buffer) {
	fmt.Fprintf(b, "| benchmark | %s | samples | top function |\n", strings.Join(Stages, " | "))
	fmt.Fprintf(b, "|---|%s---|\n", strings.Repeat("--:|", len(Stages)+1))
	for _, p := range r.Profiles {
		fmt.Fprintf(b, "| %s |", render.Cell(title(p)))
		for _, stage := range Stages {
			fmt.Fprintf(b, " %s |", percent(p.Stages[stage]))
		}
		fmt.Fprintf(b, " %d | %s |\n", p.Samples, render.Cell(p.Top[0].Name))
	}
	b.WriteByte('\n')
	for _, failure := range r.Failures {
		fmt.Fprintf(b, "No profile: %s\n\n", render.Code(failure))
	}
	for _, line := range r.commands() {
		fmt.Fprintf(b, "    %s\n", render.Text(line))
	}
}

// commands returns the lines of pprof commands: one that opens a profile and, if
// two strategies shared a cell and codec, one that shows what the second lacks.
func (r *Result) commands() []string {
	if len(r.Profiles) == 0 {
		return nil
	}
	file := func(p record.Profile) string { return shellquote.Join(filepath.Join(r.Dir, p.Files["cpu"])) }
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

func title(p record.Profile) string { return strings.TrimPrefix(p.Name, "Respond/") }

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
