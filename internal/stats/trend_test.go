package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

// runs returns points that differ from run to run three times as much as their rounds suggest.
func runs(rng *rand.Rand, n int, noise float64, level func(i int) float64) []Point {
	points := make([]Point, n)
	for i := range points {
		points[i] = Point{Log: math.Log(level(i)) + noise*rng.NormFloat64(), Variance: noise * noise / 9, Rounds: 10}
	}
	return points
}

func TestTrendShapes(t *testing.T) {
	stairs := func(levels map[int]float64) func(int) float64 {
		return func(i int) float64 {
			for ; i >= 0; i-- {
				if level, ok := levels[i]; ok {
					return level
				}
			}
			return 1
		}
	}
	tests := map[string]struct {
		n     int
		level func(i int) float64
		steps []int
		net   float64
	}{
		"flat":           {30, stairs(nil), nil, 0},
		"step":           {30, stairs(map[int]float64{17: 1.1}), []int{17}, 0.1},
		"few runs":       {6, stairs(map[int]float64{3: 1.2}), []int{3}, 0.2},
		"newest run":     {30, stairs(map[int]float64{29: 1.1}), []int{29}, 0.1},
		"reverted":       {30, stairs(map[int]float64{10: 1.1, 20: 1}), []int{10, 20}, 0},
		"stray run":      {30, stairs(map[int]float64{10: 1.3, 11: 1}), nil, 0},
		"drift":          {30, func(i int) float64 { return math.Pow(1.004, float64(i)) }, nil, 0.123},
		"steep drift":    {12, func(i int) float64 { return math.Pow(1.03, float64(i)) }, nil, 0.384},
		"flat then ramp": {30, func(i int) float64 { return math.Pow(1.01, max(0, float64(i-14))) }, nil, 0.15},
	}
	for name, test := range tests {
		const trials = 200
		rng, right := seeded(), 0
		for range trials {
			trend := FindTrend(runs(rng, test.n, 0.005, test.level), 0.05, 100)
			var steps []int
			for _, step := range trend.Steps {
				steps = append(steps, step.At)
			}
			if net := math.Expm1(trend.Levels[test.n-1] - trend.Levels[0]); assert.ObjectsAreEqual(test.steps, steps) && math.Abs(net-test.net) < 0.04 {
				right++
			}
		}
		assert.GreaterOrEqual(t, right, trials*95/100, name)
	}
}

func TestTrendInHeavyNoise(t *testing.T) {
	for _, n := range []int{4, 8, 30} {
		rng, alarms := seeded(), 0
		for range 1000 {
			trend := FindTrend(runs(rng, n, 0.04, func(int) float64 { return 1 }), 0.05, 100)
			if len(trend.Steps) > 0 || math.Abs(trend.Levels[n-1]-trend.Levels[0]) > 0.05 {
				alarms++
			}
		}
		assert.LessOrEqual(t, alarms, 3, "%d runs", n)
	}
}
