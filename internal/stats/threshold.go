package stats

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A Threshold is the smallest change that matters: 0.05 is 5%. A pointer to one
// is a command-line flag.
type Threshold float64

// DefaultThreshold is 5%.
const DefaultThreshold Threshold = 0.05

// Set reads a percentage, such as "5%" or "5". A bare number between 0 and 1
// could be a percentage or a fraction, and is refused.
func (t *Threshold) Set(text string) error {
	number, marked := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	switch {
	case err != nil || !(percent >= 0) || math.IsInf(percent, 0):
		return errors.New("write a percentage of zero or more, such as 5% or 2.5%")
	case !marked && 0 < percent && percent < 1:
		return fmt.Errorf("that could mean %s or %s; write the one you mean", Threshold(percent), Threshold(percent/100))
	}
	*t = Threshold(percent / 100)
	return nil
}

func (t Threshold) String() string { return strconv.FormatFloat(100*float64(t), 'g', 10, 64) + "%" }

// Type names the flag's argument in help.
func (Threshold) Type() string { return "percent" }

// Rule makes the threshold the border of every verdict.
func (t Threshold) Rule() Rule { return Rule{Least: float64(t), Within: float64(t)} }
