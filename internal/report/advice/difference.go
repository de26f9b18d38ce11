package advice

import (
	"encoding/json"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/acp-bench/acp-bench/internal/stats"
)

// Confidence is the level of every interval, and one less the level of every test.
const Confidence = stats.Confidence

// Resolution is the smallest relative difference that is ever called one. Two
// processes that run the same code can differ steadily by nearly this much.
const Resolution = 0.01

// widestTie is the difference that an interval must rule out for a tie, which
// would otherwise say more about the noise than about the contenders.
const widestTie = 0.10

// A Verdict says how a contender's time stands to another's.
type Verdict string

// The verdicts.
const (
	Faster   Verdict = "faster"
	Slower   Verdict = "slower"
	Tie      Verdict = "tie"
	Unsure   Verdict = "unsure"   // no difference is shown, and a large one is not ruled out
	Untested Verdict = "untested" // one round allows no test
)

// Decided reports whether a difference was shown.
func (v Verdict) Decided() bool { return v == Faster || v == Slower }

// A Difference is the result of a paired test. A Delta of 0.1 is 10% more time.
type Difference struct {
	Delta, Low, High float64
	P                float64 // after Holm's correction
	Verdict          Verdict
}

// MarshalJSON writes null for what too few rounds leave unbounded.
func (d Difference) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Delta   *float64 `json:"delta"`
		Low     *float64 `json:"low"`
		High    *float64 `json:"high"`
		P       *float64 `json:"p"`
		Verdict Verdict  `json:"verdict"`
	}{stats.Finite(d.Delta), stats.Finite(d.Low), stats.Finite(d.High), stats.Finite(d.P), d.Verdict})
}

// A family is a set of tests that are corrected together.
type family []*Difference

// test compares the rounds that base and other share. Its result has no verdict
// until the family is settled.
func (f *family) test(base, other []float64) *Difference {
	n := min(len(base), len(other))
	switch n {
	case 0:
		return nil
	case 1:
		return &Difference{other[0]/base[0] - 1, math.Inf(-1), math.Inf(1), math.NaN(), Untested}
	}
	c := stats.Paired(base[:n], other[:n], Confidence)
	d := &Difference{Delta: c.Delta, Low: c.Low, High: c.High, P: c.P}
	*f = append(*f, d)
	return d
}

func (f *family) settle() {
	p := make([]float64, len(*f))
	for i, d := range *f {
		p[i] = d.P
	}
	for i, adjusted := range stats.Holm(p) {
		d := (*f)[i]
		d.P = adjusted
		shown := adjusted < 1-Confidence && math.Abs(math.Log1p(d.Delta)) >= math.Log1p(Resolution)
		switch {
		case shown && d.Delta < 0:
			d.Verdict = Faster
		case shown:
			d.Verdict = Slower
		case -widestTie <= d.Low && d.High <= widestTie:
			d.Verdict = Tie
		default:
			d.Verdict = Unsure
		}
	}
}

// An Estimate is a figure with its interval, which too few rounds leave unbounded.
type Estimate struct{ Value, Low, High float64 }

// Median estimates the median of samples, as benchstat does. It returns nil if
// there are none.
func Median(samples []float64) *Estimate {
	if len(samples) == 0 {
		return nil
	}
	s := stats.Summarize(samples)
	return &Estimate{s.Median, s.Low, s.High}
}

// typical estimates the geometric mean, which orders contenders just as the
// paired test does.
func typical(samples []float64) Estimate {
	mean := stat.GeometricMean(samples, nil)
	level := make([]float64, len(samples))
	for i := range level {
		level[i] = mean
	}
	d := new(family).test(level, samples)
	return Estimate{mean, mean * (1 + d.Low), mean * (1 + d.High)}
}

// Bounded reports whether the estimate has an interval.
func (e Estimate) Bounded() bool { return stats.Finite(e.Low) != nil && stats.Finite(e.High) != nil }

// MarshalJSON writes null for an unbounded end.
func (e Estimate) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Value *float64 `json:"value"`
		Low   *float64 `json:"low"`
		High  *float64 `json:"high"`
	}{stats.Finite(e.Value), stats.Finite(e.Low), stats.Finite(e.High)})
}
