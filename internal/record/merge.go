package record

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

// Merge joins all the shards of one run, given in any order. A lone run that is
// not a shard is returned as it is.
func Merge(runs []*Run) (*Run, error) {
	if len(runs) == 1 && runs[0].Shard == nil {
		return runs[0], nil
	}
	shards, err := inOrder(runs)
	if err != nil {
		return nil, err
	}

	whole := *shards[0]
	whole.Shard, whole.Command = nil, withoutShard(whole.Command)
	whole.Subjects, whole.Suite, whole.Excluded, whole.Cold, whole.Seals = nil, nil, nil, nil, nil
	whole.Loads, whole.Series, whole.Profiles, whole.Warnings = nil, nil, nil, nil
	whole.Seconds, whole.Method = 0, Method{}
	var ids []string
	for _, shard := range shards {
		ids = append(ids, shard.ID)
		whole.add(shard)
	}
	whole.ID = shortHash(ids)
	if err := whole.checkCells(shards); err != nil {
		return nil, err
	}

	// A contender that failed on any machine has no numbers from the others.
	barred := whole.Bars()
	whole.Series = slices.DeleteFunc(whole.Series, func(s Series) bool { return barred(s.Contender, s.Cell.Path) })
	whole.Seals = slices.DeleteFunc(whole.Seals, func(s Seal) bool { return barred(s.Contender, s.Cell.Path) })
	whole.Loads = slices.DeleteFunc(whole.Loads, func(l Load) bool { return barred(l.Contender, l.Cell.Path) })
	whole.Cold = slices.DeleteFunc(whole.Cold, func(c Cold) bool { return barred(c.Contender, c.Cell.Path) })

	// One that was forgiven a failure on any machine is provisional on all.
	for i, s := range whole.Series {
		whole.Series[i].Provisional = whole.Subject(s.Contender.String()).Provisional
	}

	for _, shard := range shards[1:] {
		if a, b := shards[0].Machine.Kind(), shard.Machine.Kind(); a != b {
			whole.warn("shard 1 ran on %s and shard %d on %s: compare contenders within a cell, not times across cells",
				a, shard.Shard.Index, b)
		}
	}
	return &whole, nil
}

// inOrder sorts runs by shard, having checked that they are one whole set.
func inOrder(runs []*Run) ([]*Run, error) {
	if len(runs) == 0 {
		return nil, errors.New("there are no runs to join")
	}
	for _, run := range runs {
		if run.Shard == nil {
			return nil, fmt.Errorf("run %s is not a shard; name one run, or all the shards of one", run.ID)
		}
		if s := run.Shard; s.Index < 1 || s.Index > s.Count {
			return nil, fmt.Errorf("run %s is damaged: it claims to be shard %d/%d", run.ID, s.Index, s.Count)
		}
	}
	shards := slices.SortedStableFunc(slices.Values(runs), func(a, b *Run) int {
		return cmp.Compare(a.Shard.Index, b.Shard.Index)
	})
	first := shards[0].Shard
	for i, shard := range shards[1:] {
		theirs := facts(shard)
		for j, ours := range facts(shards[0]) {
			if ours != theirs[j] {
				return nil, fmt.Errorf("shards %s and %s are not of one run: their %s differ (%q and %q); "+
					"make every shard with the same build and flags", first, shard.Shard, ours.what, ours.value, theirs[j].value)
			}
		}
		if shard.Shard.Index == shards[i].Shard.Index {
			return nil, fmt.Errorf("shard %s is given twice; name each shard once", shard.Shard)
		}
	}
	for i := range first.Count {
		if i == len(shards) || shards[i].Shard.Index != i+1 {
			return nil, fmt.Errorf("missing shard %d/%d; name all %[2]d shards together", i+1, first.Count)
		}
	}
	return shards, nil
}

type fact struct{ what, value string }

// facts returns what the shards of one run must share.
func facts(r *Run) []fact {
	var revisions []string
	for _, s := range r.Subjects {
		if s.Revision != "" {
			revisions = append(revisions, s.Revision)
		}
	}
	return []fact{
		{"shard counts", strconv.Itoa(r.Shard.Count)},
		{"commits", r.Commit.Short()},
		{"project commits", r.Project.Hash}, // not Dirty, which one shard's own files may set for the next
		{"revisions", strings.Join(revisions, ", ")},
		{"presets", r.Preset},
		{"seeds", strconv.FormatUint(r.Seed, 10)},
		{"rounds", strconv.Itoa(r.Rounds)},
		{"Go versions", r.Go},
		{"plans", r.Shard.Plan},
		{"module versions", shortHash([]string{fmt.Sprint(r.Modules)})},
	}
}

// checkCells checks that one shard timed each cell, by the method that the joined run claims.
func (r *Run) checkCells(shards []*Run) error {
	owner := map[matrix.Cell]*Shard{}
	for _, shard := range shards {
		for _, s := range shard.Series {
			if other, ok := owner[s.Cell]; ok && other != shard.Shard {
				return fmt.Errorf("shards %s and %s are not of one run: both timed %s", other, shard.Shard, s.Cell)
			}
			owner[s.Cell] = shard.Shard
			if own, others := shard.Method.In(s.Cell), r.Method.In(s.Cell); own != others {
				return fmt.Errorf("the shards are not of one run: their methods differ (%q in shard %s, and %q); "+
					"make every shard with the same build and flags, on one kind of system", own, shard.Shard, others)
			}
		}
	}
	return nil
}

func (s *Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// add takes in one shard. Of what every shard repeats, the first copy is kept,
// except that a failed case replaces any other outcome.
func (r *Run) add(shard *Run) {
	if shard.Started.Before(r.Started) {
		r.Started = shard.Started
	}
	r.Seconds += shard.Seconds
	r.Machine.Pinned = r.Machine.Pinned && shard.Machine.Pinned
	r.Machine.Steal = max(r.Machine.Steal, shard.Machine.Steal)

	// The method is what any shard did, since one may have had no cell to do it in.
	m, theirs := &r.Method, shard.Method
	m.Fresh, m.OneCPU = m.Fresh || theirs.Fresh, m.OneCPU || theirs.OneCPU
	m.Repeated, m.ClockStepNs = union(m.Repeated, theirs.Repeated), max(m.ClockStepNs, theirs.ClockStepNs)

	r.Excluded = union(r.Excluded, shard.Excluded)
	r.Seals = append(r.Seals, shard.Seals...)
	r.Loads = append(r.Loads, shard.Loads...)
	r.Series = append(r.Series, shard.Series...)
	r.Profiles = append(r.Profiles, shard.Profiles...)
	r.Warnings = append(r.Warnings, shard.Warnings...)
	for _, c := range shard.Cold {
		if !slices.ContainsFunc(r.Cold, func(d Cold) bool { return d.Contender == c.Contender }) {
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

// Kind describes the machine. Machines of one kind are taken to be alike.
func (m Machine) Kind() string {
	return fmt.Sprintf("%s (%s/%s, %d cores)", m.CPU, m.OS, m.Arch, m.Cores)
}

// withoutShard returns the command that makes the whole run in one piece.
func withoutShard(command []string) []string {
	var whole []string
	for i := 0; i < len(command); i++ {
		if command[i] == "--shard" {
			i++
		} else if !strings.HasPrefix(command[i], "--shard=") {
			whole = append(whole, command[i])
		}
	}
	return whole
}
