// Package advice judges a stored run: how its contenders compare, which to
// choose, and what the choice is worth. It holds figures and verdicts only, and
// every format of a report is drawn from them.
package advice

import (
	"cmp"
	"fmt"
	"math"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

// DefaultRate is the replies a second at which CPU is priced, unless told otherwise.
const DefaultRate = 1000

// Negligible is the share of a time below which a saving does not matter.
const Negligible = 0.05

// Options adjust the advice. The zero value gives the defaults.
type Options struct {
	Mix      Mix     // if empty, the run's recorded traffic, or else every cell counts equally
	Baseline string  // a strategy, or one contender such as "gate/std"; if empty, the first there is
	Rate     float64 // replies a second
	Codec    string  // if empty, the baseline's, or else the first there is
}

// Advice is everything that follows from a run. Its JSON is the report's.
type Advice struct {
	*Timings `json:"-"`

	Baseline  Baseline  `json:"baseline"`
	MixSource MixSource `json:"mix_source"`
	Rate      float64   `json:"rate"`
	Coverage  *Coverage `json:"coverage,omitempty"`

	Brief  `json:"brief"`
	BySize []Added `json:"by_size"`
	// Outside sets outside subjects beside the strategies, on each path that has both.
	Outside []*Choice `json:"outside"`

	Rows      []Row      `json:"results"`
	Overheads []Overhead `json:"gate_overheads"`
	Fits      []Fit      `json:"costs"`
	Crossings []Crossing `json:"crossings"`
	Seals     []Payback  `json:"sealing"`

	mix Mix
}

// New judges run. It fails if the options name something that was not timed.
func New(run *record.Run, opts Options) (*Advice, error) {
	if !(opts.Rate >= 0) || math.IsInf(opts.Rate, 0) {
		return nil, fmt.Errorf("rate %v is not a number of replies a second; give one above 0", opts.Rate)
	}
	r := index(run)
	baseline, baselineErr := r.baseline(opts.Baseline)
	codec, codecErr := r.codec(opts.Codec, baseline)
	if err := cmp.Or(baselineErr, r.checkMix(opts.Mix), codecErr); err != nil {
		return nil, err
	}
	mix, source := r.mixFor(opts.Mix)
	a := &Advice{
		Timings: r, MixSource: source, Rate: cmp.Or(opts.Rate, DefaultRate), Coverage: r.coverage(),
		Rows: r.crossChecked(r.Against(baseline, "")), Overheads: r.overheads(),
		Fits: r.fits(), Crossings: r.crossings(), Seals: r.paybacks(), mix: mix,
	}
	return a.For(codec, baseline), nil
}

// For returns the advice with its answer given for any codec and baseline of the run.
func (a Advice) For(codec string, b Baseline) *Advice {
	a.Baseline = b
	a.Brief = a.brief(codec)
	a.BySize, a.Outside = a.bySize(), a.outside()
	return &a
}

// Base returns the contender that the answer is set against.
func (a *Advice) Base() matrix.Contender { return a.BaselineUnder(a.Baseline, a.Codec) }
