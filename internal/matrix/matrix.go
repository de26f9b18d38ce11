// Package matrix names the axes of the benchmark, and turns a preset and a
// selection into the cells and contenders to time.
package matrix

import (
	"fmt"
	"slices"
	"strings"
)

// A Shape is a kind of payload.
type Shape string

// The shapes that presets and reports know by name.
const (
	File       Shape = "file"
	Terminal   Shape = "terminal"
	List       Shape = "list"
	Raw        Shape = "raw"
	Hooked     Shape = "hooked"
	Floats     Shape = "floats"
	Blob       Shape = "blob"
	Preencoded Shape = "preencoded"
	Error      Shape = "error"
	FailEarly  Shape = "fail-early"
	FailLate   Shape = "fail-late"
	Stamped    Shape = "stamped"
	Sealed     Shape = "sealed"
)

// A Kind is how a handler holds a result, which decides what a check of it costs.
type Kind string

// The kinds, as reports word them.
const (
	Structs Kind = "plain structs"
	Hooks   Kind = "types that encode themselves"
	Untyped Kind = "untyped values"
	RawJSON Kind = "raw JSON"
)

// Names that stand in a contender's place without being one of the built-in
// strategies or codecs.
const (
	Unchecked = "unchecked" // reference: no check at all
	Spliced   = "spliced"   // reference, on Wrap: the envelope is written around the result's bytes
	Floor     = "floor"     // reference: bytes encoded beforehand
	NoCodec   = "none"      // the floor's codec
	OwnCodec  = "own"       // an outside subject's codec
)

// References are the names of the built-in references.
var References = []string{Unchecked, Spliced, Floor}

// A Cell is one payload on one path. Contenders are compared within a cell.
type Cell struct {
	Path  Path  `json:"path"`
	Shape Shape `json:"shape"`
	Size  Size  `json:"size"`
}

func (c Cell) String() string {
	return fmt.Sprintf("path=%s/shape=%s/size=%s", c.Path, c.Shape, c.Size)
}

// A Contender is a strategy under a codec, a reference, or an outside subject.
type Contender struct {
	Strategy string `json:"strategy"`
	Codec    string `json:"codec"`
}

// String returns a name such as "gate/std", or an outside subject's own name.
func (c Contender) String() string {
	if c.Codec == OwnCodec || c.Codec == NoCodec {
		return c.Strategy
	}
	return c.Strategy + "/" + c.Codec
}

// Outside reports whether the contender is someone else's program.
func (c Contender) Outside() bool { return c.Codec == OwnCodec }

// IsReference reports whether the contender is one of the built-in references.
func (c Contender) IsReference() bool {
	return !c.Outside() && slices.Contains(References, c.Strategy)
}

// Name returns the benchmark name of a contender in a cell, without the
// "Benchmark" prefix and the GOMAXPROCS suffix.
func Name(cell Cell, c Contender) string {
	return fmt.Sprintf("Respond/%s/codec=%s/strategy=%s", cell, c.Codec, c.Strategy)
}

// ParseName is the inverse of [Name].
func ParseName(name string) (Cell, Contender, error) {
	keys := []string{"Respond", "path=", "shape=", "size=", "codec=", "strategy="}
	parts := strings.Split(name, "/")
	ok := len(parts) == len(keys)
	for i := 0; ok && i < len(keys); i++ {
		parts[i], ok = strings.CutPrefix(parts[i], keys[i])
	}
	if !ok || parts[0] != "" {
		return Cell{}, Contender{}, fmt.Errorf("%q is not the name of an acp-bench result", name)
	}
	size, err := ParseAnySize(parts[3])
	return Cell{Path(parts[1]), Shape(parts[2]), size}, Contender{Strategy: parts[5], Codec: parts[4]}, err
}
