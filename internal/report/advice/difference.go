package advice

import (
	"encoding/json"
	"math"

	"github.com/acp-bench/acp-bench/internal/stats"
)

// rule has no threshold to set. Two processes that run the same code can differ
// steadily by nearly 1%, so less is never called a difference; and a tie with an
// interval past 10% would say more about the noise than about the contenders.
var rule = stats.Rule{Least: 0.01, Within: 0.10}

// A Difference is the result of a paired test on times: worse is slower.
type Difference stats.Judgement

// Untested reports whether there was only one round, which allows no test.
func (d Difference) Untested() bool { return d.N < 2 }

// Finding is the verdict as a report words it.
func (d Difference) Finding() string {
	if d.Untested() {
		return "untested"
	}
	return map[stats.Verdict]string{stats.Better: "faster", stats.Worse: "slower", stats.Same: "tie", stats.Unsure: "unsure"}[d.Verdict]
}

// Chance returns the p-value after Holm's correction, or NaN if there was no test.
func (d Difference) Chance() float64 {
	if d.Untested() {
		return math.NaN()
	}
	return d.Adjusted
}

// MarshalJSON writes null for what too few rounds leave unbounded.
func (d Difference) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Delta   *float64 `json:"delta"`
		Low     *float64 `json:"low"`
		High    *float64 `json:"high"`
		P       *float64 `json:"p"`
		Verdict string   `json:"verdict"`
	}{stats.Finite(d.Delta), stats.Finite(d.Low), stats.Finite(d.High), stats.Finite(d.Chance()), d.Finding()})
}

// A family is a set of tests that are corrected together.
type family struct{ stats.Family }

// test compares the rounds that base and other share, or returns nil if there are none.
func (f *family) test(base, other []float64) *Difference {
	if len(base) == 0 || len(other) == 0 {
		return nil
	}
	return (*Difference)(f.Add(stats.Test{Old: base, New: other, Paired: true}))
}

func (f *family) settle() { f.Judge(rule) }
