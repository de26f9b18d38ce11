// Package advice judges a stored run: how its contenders compare, which to
// choose in each situation, and what the choice is worth. It holds numbers and
// verdicts only; wording and drawing are left to its callers.
package advice

import (
	"cmp"
	"fmt"
	"math"

	"github.com/acp-bench/acp-bench/internal/record"
)

// DefaultRate is the replies a second at which CPU is priced, unless told otherwise.
const DefaultRate = 1000

// Options adjust the advice. The zero value gives the defaults.
type Options struct {
	Mix      Mix     // if empty, the run's recorded traffic, or else every size with an equal share of the bytes
	Baseline string  // a strategy, or one contender such as "gate/std"; if empty, gate or the first there is
	Rate     float64 // replies a second
	Codec    string  // of the brief; if empty, the baseline's, or else std or the first there is
}

// Advice is everything that follows from a run. Its JSON is the report's.
type Advice struct {
	Results *Results `json:"-"`

	Baseline  Baseline  `json:"baseline"`
	MixSource MixSource `json:"mix_source"`
	Rate      float64   `json:"rate"`

	Coverage *Coverage `json:"coverage,omitempty"` // of recorded traffic

	// Brief is the answer under one codec, and Answers that over all of them.
	Brief   Brief    `json:"brief"`
	Answers []Answer `json:"answers"`
	// Outside ranks outside subjects beside the rest, on each path that they
	// were timed on and where no answer already ranks them.
	Outside   []*Ranking `json:"outside"`
	Rows      []Row      `json:"results"`
	Overheads []Overhead `json:"gate_overheads"`
	Fits      []Fit      `json:"costs"`
	Crossings []Crossing `json:"crossings"`
	Seals     []Payback  `json:"sealing"`

	mix weigher
}

// New judges run. It fails if the options name something that was not timed.
func New(run *record.Run, opts Options) (*Advice, error) {
	if opts.Rate < 0 || math.IsNaN(opts.Rate) || math.IsInf(opts.Rate, 0) {
		return nil, fmt.Errorf("rate %v is not a number of replies a second; give one above 0", opts.Rate)
	}
	res := index(run)
	baseline, err := res.baseline(opts.Baseline)
	if err != nil {
		return nil, err
	}
	mix, err := res.weigher(opts.Mix, run.Traffic)
	if err != nil {
		return nil, err
	}
	codec, err := res.codec(opts.Codec, baseline)
	if err != nil {
		return nil, err
	}
	a := &Advice{
		mix:       mix,
		Results:   res,
		Baseline:  baseline,
		MixSource: mix.source,
		Coverage:  res.coverage(),
		Rate:      cmp.Or(opts.Rate, DefaultRate),
		Rows:      res.Against(baseline),
		Overheads: res.overheads(),
		Fits:      res.fits(),
		Crossings: res.crossings(),
		Seals:     res.paybacks(run.Seals),
	}
	for _, s := range Situations {
		a.Answers = append(a.Answers, res.answer(s, mix, baseline))
	}
	a.Outside = res.outside(mix, a.Answers)
	a.Brief = a.BriefFor(codec, baseline)
	return a, nil
}
