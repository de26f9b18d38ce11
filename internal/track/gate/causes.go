package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/gate/cause"
	"github.com/acp-bench/acp-bench/peer"
)

// profileLimit is the most time that goes on the causes of one benchmark.
const profileLimit = 9500 * time.Millisecond

// An explainer finds the causes of a rise in one unit.
type explainer struct {
	kind      string // of profile
	valueType string // in a profile of that kind
	find      func(base, head cause.Side) []compare.Cause
	title     string // of its flame graph
	format    func(float64) string
}

// explainers are by unit. A benchmark's custom metrics have none.
var explainers = map[string]explainer{
	"sec/op":     {cause.CPUProfile, "cpu", cause.Time, "CPU time", render.Duration},
	"cpu-sec/op": {cause.CPUProfile, "cpu", cause.CPUTime, "CPU time", render.Duration},
	"B/op":       {cause.AllocsProfile, "alloc_space", cause.Bytes, "bytes", render.Bytes},
	"allocs/op":  {cause.AllocsProfile, "alloc_objects", cause.Allocs, "allocations", render.Digits},
}

// findCauses profiles a benchmark that is worse, and gives its comparisons their causes.
func (g *Gate) findCauses(ctx context.Context, t *tracked) {
	if t.state != worse || g.trees == nil || g.Replay != nil {
		return
	}
	var sides [2]cause.Side
	for i, tree := range g.trees {
		if tree.Own == nil { // a command may run Go code that the gate did not build
			_, _ = tree.List(ctx, "./...")
		}
		if len(tree.Own) == 0 {
			return
		}
		sides[i].Code = cause.NewCode(tree.Root, tree.Own)
	}
	name := t.rows[0].Name
	fmt.Fprintf(g.Stderr, "Looking for the cause in %s\n", name)
	ctx, cancel := context.WithTimeout(ctx, profileLimit)
	defer cancel()

	err := g.explain(ctx, t, sides)
	switch refusal, _ := errors.AsType[*peer.Error](err); {
	case err == nil:
	case ctx.Err() != nil:
		g.Note("%s could not be profiled: it needs more than %v.", name, profileLimit.Round(time.Second))
	case refusal != nil && refusal.Code == peer.CodeMethodNotFound: // the subject has no profiler
	default:
		g.Note("%s could not be profiled: %v.", name, err)
	}
}

// explain begins with allocations, which come last and are the quicker to profile.
func (g *Gate) explain(ctx context.Context, t *tracked, sides [2]cause.Side) (err error) {
	held := "" // the kind of the profiles in sides
	for i, c := range slices.Backward(t.rows) {
		e, ok := explainers[c.Unit]
		if !ok || c.Verdict != stats.Worse {
			continue
		}
		if e.kind != held {
			for side := range sides {
				sides[side].Work, err = t.Profile(ctx, side, e.kind)
				if err := cmp.Or(ctx.Err(), err); err != nil {
					return err
				}
			}
			held = e.kind
		}
		sides[base].Figure, sides[head].Figure = c.Old, c.New
		t.rows[i].Causes = e.find(sides[base], sides[head])
		g.evidence.addProfiles(c.Name, e, sides)
	}
	return nil
}
