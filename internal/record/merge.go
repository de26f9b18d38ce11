package record

import (
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

// Merge joins all the shards of one run, given in any order, into the first of
// them. A lone run that is not a shard is returned as it is.
func Merge(shards []*Run) (*Run, error) {
	if len(shards) == 1 && shards[0].Shard == nil {
		return shards[0], nil
	}
	if err := sortShards(shards); err != nil {
		return nil, err
	}
	method, err := sharedMethod(shards)
	if err != nil {
		return nil, err
	}
	whole, ids := shards[0], []string{shards[0].ID}
	for _, shard := range shards[1:] {
		ids = append(ids, shard.ID)
		whole.add(shard)
	}
	whole.ID, whole.Method, whole.Shard, whole.Command = shortHash(ids...), method, nil, withoutShard(whole.Command)

	// A contender that failed on any machine has no numbers from the others, and one
	// that was forgiven a failure on any is provisional on all.
	barred := whole.Bars()
	whole.Series = slices.DeleteFunc(whole.Series, func(s Series) bool { return barred(s.Contender, s.Cell.Path) })
	whole.Loads = slices.DeleteFunc(whole.Loads, func(l Load) bool { return barred(l.Contender, l.Cell.Path) })
	barredOnce := func(o Once) bool { return barred(o.Contender, o.Cell.Path) }
	whole.Seals, whole.Cold = slices.DeleteFunc(whole.Seals, barredOnce), slices.DeleteFunc(whole.Cold, barredOnce)
	whole.markSeries()
	return whole, nil
}

// sortShards puts shards in order, and checks that they are one whole set.
func sortShards(shards []*Run) error {
	for _, run := range shards {
		if s := run.Shard; s == nil || s.Index < 1 || s.Index > s.Count {
			return fmt.Errorf("run %s is not a shard; name one run, or all the shards of one", run.ID)
		}
	}
	slices.SortStableFunc(shards, func(a, b *Run) int { return a.Shard.Index - b.Shard.Index })
	first := shards[0]
	for i, run := range shards[1:] {
		for j, ours := range first.facts() {
			if theirs := run.facts()[j]; ours != theirs {
				return fmt.Errorf("shards %s and %s are not of one run: their %s differ (%q and %q); "+
					"make every shard with the same build and flags", first.Shard, run.Shard, ours.what, ours.value, theirs.value)
			}
		}
		if run.Shard.Index == shards[i].Shard.Index {
			return fmt.Errorf("shard %s is given twice; name each shard once", run.Shard)
		}
	}
	for i := range first.Shard.Count {
		if i == len(shards) || shards[i].Shard.Index != i+1 {
			return fmt.Errorf("missing shard %d/%d; name all %[2]d shards together", i+1, first.Shard.Count)
		}
	}
	return nil
}

type fact struct{ what, value string }

// facts returns what the shards of one run must share.
func (r *Run) facts() []fact {
	var revisions []string
	for _, s := range r.Subjects {
		if s.Revision != "" {
			revisions = append(revisions, s.Revision)
		}
	}
	return []fact{
		{"shard counts", fmt.Sprint(r.Shard.Count)},
		{"commits", r.Commit.Short()},
		{"project commits", r.Project.Hash}, // not Dirty, which one shard's own files may set for the next
		{"revisions", strings.Join(revisions, ", ")},
		{"presets", r.Preset},
		{"seeds", fmt.Sprint(r.Seed)},
		{"rounds", fmt.Sprint(r.Rounds)},
		{"Go versions", r.Go},
		{"plans", r.Shard.Plan},
		{"module versions", shortHash(fmt.Sprint(r.Modules))},
	}
}

// sharedMethod returns what any shard did, since one may have had no cell to do it
// in. It checks that one shard timed each cell, and by that method.
func sharedMethod(shards []*Run) (m Method, err error) {
	for _, shard := range shards {
		own := shard.Method
		m = Method{m.Fresh || own.Fresh, union(m.Repeated, own.Repeated), m.OneCPU || own.OneCPU, max(m.ClockStepNs, own.ClockStepNs)}
	}
	owners := map[matrix.Cell]*Shard{}
	for _, shard := range shards {
		for _, s := range shard.Series {
			if other := owners[s.Cell]; other != nil && other != shard.Shard {
				return m, fmt.Errorf("shards %s and %s are not of one run: both timed %s", other, shard.Shard, s.Cell)
			}
			owners[s.Cell] = shard.Shard
			if own, others := shard.Method.In(s.Cell), m.In(s.Cell); own != others {
				return m, fmt.Errorf("the shards are not of one run: their methods differ (%q in shard %s, and %q); "+
					"make every shard with the same build and flags, on one kind of system", own, shard.Shard, others)
			}
		}
	}
	return m, nil
}

// add takes in one shard. Of what every shard repeats, the first copy is kept,
// except that a failed case replaces any other outcome.
func (r *Run) add(shard *Run) {
	if shard.Started.Before(r.Started) {
		r.Started = shard.Started
	}
	r.Seconds += shard.Seconds
	r.Machine.Pinned = r.Machine.Pinned && shard.Machine.Pinned
	r.Machine.Steal = max(r.Machine.Steal, shard.Machine.Steal)

	if ours, theirs := r.Machine.Kind(), shard.Machine.Kind(); ours != theirs {
		r.warn("shard 1 ran on %s and shard %s on %s: compare contenders within a cell, not times across cells", ours, shard.Shard, theirs)
	}

	r.Excluded = union(r.Excluded, shard.Excluded)
	r.Seals = append(r.Seals, shard.Seals...)
	r.Loads = append(r.Loads, shard.Loads...)
	r.Series = append(r.Series, shard.Series...)
	r.Profiles = append(r.Profiles, shard.Profiles...)
	r.Warnings = append(r.Warnings, shard.Warnings...)
	for _, c := range shard.Cold {
		if !slices.ContainsFunc(r.Cold, func(d Once) bool { return d.Contender == c.Contender }) {
			r.Cold = append(r.Cold, c)
		}
	}
	for _, s := range shard.Subjects {
		i := slices.IndexFunc(r.Subjects, func(t Subject) bool { return t.Contender == s.Contender })
		if i < 0 {
			r.Subjects = append(r.Subjects, s)
			continue
		}
		// Each shard checks only the transports that it times.
		r.Subjects[i].Known = union(r.Subjects[i].Known, s.Known)
		r.Subjects[i].Provisional = r.Subjects[i].Provisional || s.Provisional
	}
	for _, f := range shard.Suite {
		i := slices.IndexFunc(r.Suite, func(g Finding) bool {
			return g.Case == f.Case && g.Subject == f.Subject && g.Transport == f.Transport
		})
		if i < 0 {
			r.Suite = append(r.Suite, f)
		} else if f.Status == Fail {
			r.Suite[i] = f
		}
	}
}

// union returns a, and then what only b has.
func union[T comparable](a, b []T) []T {
	for _, v := range b {
		if !slices.Contains(a, v) {
			a = append(slices.Clip(a), v)
		}
	}
	return a
}

// withoutShard returns the command that makes the whole run in one piece.
func withoutShard(command []string) []string {
	if i := slices.Index(command, "--shard"); i >= 0 && i+1 < len(command) {
		return slices.Delete(command, i, i+2)
	}
	return slices.DeleteFunc(command, func(word string) bool { return strings.HasPrefix(word, "--shard=") })
}
