package advice

import (
	"slices"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

// A Situation is where a reader stands, which decides the path that speaks for them.
type Situation string

// The situations.
const (
	WritesFrame   Situation = "bytes"  // they own the code that writes the frame
	CallsSDK      Situation = "values" // they hand a value to an SDK that they cannot change
	HandsOnValues Situation = "memory"
)

// Situations are in the order that reports use.
var Situations = []Situation{WritesFrame, CallsSDK, HandsOnValues}

func situationOf(path matrix.Path) Situation {
	switch {
	case !path.TakesValues():
		return WritesFrame
	case path.RoundTrip():
		return HandsOnValues
	}
	return CallsSDK
}

// Path returns the first of the paths that speak for s.
func (s Situation) Path() matrix.Path {
	return matrix.Paths[slices.IndexFunc(matrix.Paths, func(p matrix.Path) bool { return situationOf(p) == s })]
}

// Transports names those that a reader in s may be using.
func (s Situation) Transports() (names []string) {
	for _, t := range matrix.Transports() {
		if t.TakesValues() == (s == HandsOnValues) {
			names = append(names, string(t))
		}
	}
	return names
}
