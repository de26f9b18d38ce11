// Package measure makes a run. [NewPlan] selects its tasks and subjects,
// [Admission.Check] puts those through the suite, and [Plan.Time] takes rounds of
// paired samples and returns the record. docs/measuring.md gives the method and
// its reasons.
package measure

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/acp-bench/acp-bench/internal/check"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/payloads/traffic"
	"github.com/acp-bench/acp-bench/internal/record"
)

// Options are what a user asks of a run.
type Options struct {
	Admission
	Preset    matrix.Preset
	Selection matrix.Selection
	Own       []payloads.Shape // a user's, which take the place of the preset's shapes
	Rounds    int
	Seed      uint64
	Outside   []driver.Spec // subjects and references
	Payloads  traffic.Recording
	// RepliesOnly leaves out the notifications and requests in Payloads.
	RepliesOnly bool
	Shard       *record.Shard // its Plan is filled in
	// OnlyOutside leaves out the built-in contenders and references.
	OnlyOutside bool
	// Concurrency, if not 0, adds a measurement with that many requests in flight.
	Concurrency int
	Free        bool // as in [Timing]
}

// A Plan is a run that has been found possible, and not yet begun.
type Plan struct {
	Options
	Workload
	Specs []driver.Spec // contenders, then references

	started     time.Time
	unavailable []record.Exclusion
}

// NewPlan selects the tasks and the subjects. It finds whatever is wrong with opts,
// before anything is timed.
func NewPlan(ctx context.Context, opts Options) (p *Plan, err error) {
	if opts.OnlyOutside {
		opts.Selection = opts.Selection.Or(matrix.Selection{Paths: []matrix.Path{matrix.Stdio}})
		opts.RepliesOnly = true
	}
	p = &Plan{Options: opts, started: time.Now()}
	if p.Workload, err = NewWorkload(ctx, opts); err != nil {
		return nil, err
	}
	if p.Concurrency > 0 && !slices.ContainsFunc(p.Tasks, takesLoad) {
		return nil, errors.New("--concurrency needs a connection; select --path stdio, ws, http or memory")
	}
	if !p.OnlyOutside {
		if err := p.chooseBuiltins(); err != nil {
			return nil, err
		}
	}
	for _, spec := range p.Outside {
		if _, err := exec.LookPath(spec.Command[0]); err != nil && spec.Dir == "" {
			return nil, fmt.Errorf("subject %s: %w", spec.Strategy, err)
		}
	}
	p.Specs = append(p.Specs, p.Outside...)
	if p.Shard != nil {
		return p, p.keepShard()
	}
	return p, nil
}

func (p *Plan) chooseBuiltins() (err error) {
	for _, c := range p.Preset.Contenders(matrix.Selection{}) {
		if slices.ContainsFunc(p.Outside, func(s driver.Spec) bool { return s.Strategy == c.Strategy }) {
			return fmt.Errorf("%q is the name of a built-in contender; choose another, or add --only-subjects", c.Strategy)
		}
	}
	if p.Specs, p.unavailable, err = check.Builtins(p.Preset, p.Selection); err != nil {
		return err
	}
	exe := p.Specs[0].Command[0]
	var references []matrix.Contender
	for _, spec := range p.Specs {
		for _, name := range []string{matrix.Unchecked, matrix.Spliced} {
			if c := (matrix.Contender{Strategy: name, Codec: spec.Codec}); !slices.Contains(references, c) {
				references = append(references, c)
			}
		}
	}
	for _, c := range append(references, matrix.Contender{Strategy: matrix.Floor, Codec: matrix.NoCodec}) {
		if slices.ContainsFunc(p.Tasks, func(task *Task) bool { return TakesPart(c, task) }) {
			p.Specs = append(p.Specs, driver.Builtin(exe, c))
		}
	}
	return nil
}

// ParseShard reads I/N.
func ParseShard(text string) (*record.Shard, error) {
	i, n, _ := strings.Cut(text, "/")
	index, errI := strconv.Atoi(strings.TrimSpace(i))
	count, errN := strconv.Atoi(strings.TrimSpace(n))
	if errI != nil || errN != nil || index < 1 || index > count {
		return nil, fmt.Errorf("%q is not a shard; write I/N with I from 1 to N, such as 2/4", text)
	}
	return &record.Shard{Index: index, Count: count}, nil
}

// keepShard deals the cells out, heaviest first, each to the shard with least so
// far. A cell is never split: contenders that are compared share a machine.
func (p *Plan) keepShard() error {
	if p.Shard.Count > len(p.Tasks) {
		return fmt.Errorf("%d shards are more than the %d cells of this run; use fewer", p.Shard.Count, len(p.Tasks))
	}
	p.Shard.Plan = p.digest()
	heaviestFirst := slices.SortedStableFunc(slices.Values(p.Tasks), func(a, b *Task) int { return weight(b) - weight(a) })
	loads := make([]int, p.Shard.Count)
	mine := map[*Task]bool{}
	for _, task := range heaviestFirst {
		lightest := slices.Index(loads, slices.Min(loads))
		loads[lightest] += weight(task)
		mine[task] = lightest == p.Shard.Index-1
	}
	p.Tasks = slices.DeleteFunc(p.Tasks, func(task *Task) bool { return !mine[task] })
	return nil
}

func (p *Plan) digest() string {
	h := sha256.New()
	fmt.Fprintln(h, p.Rounds, p.Seed, p.Shard.Count, p.Concurrency)
	for _, task := range p.Tasks {
		fmt.Fprintf(h, "%s %x\n", task.Cell, sha256.Sum256(task.Payloads[0].JSON))
	}
	for _, spec := range p.Specs {
		fmt.Fprintln(h, spec.Contender, spec.Reference)
	}
	return hex.EncodeToString(h.Sum(nil)[:8])
}

// weight is roughly how long a task takes, in arbitrary units.
func weight(task *Task) int { return 10 + int(task.Cell.Size/(50*matrix.KB)) }
