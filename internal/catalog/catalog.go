// Package catalog lists what can be timed. A strategy or a codec is its own code
// and one row here; a shape is a row of [payloads.Shapes].
package catalog

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/direct"
	"github.com/acp-bench/acp-bench/codec/goccy"
	"github.com/acp-bench/acp-bench/codec/jsonv2"
	"github.com/acp-bench/acp-bench/codec/sonic"
	"github.com/acp-bench/acp-bench/internal/catalog/reference"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/gate"
	"github.com/acp-bench/acp-bench/strategies/persite"
	"github.com/acp-bench/acp-bench/strategies/single"
	"github.com/acp-bench/acp-bench/strategies/typed"
)

// A Catalog is the choices of one program, in the order that reports use.
type Catalog struct {
	Strategies []Strategy
	Codecs     []Codec
	Shapes     []payloads.Shape
}

// A Strategy is a design under its name.
type Strategy struct {
	Name   string
	Design peer.Strategy
	Words  string // what it does, as the rest of a sentence

	// What the design costs to keep: its lines of code, and the places where it
	// checks a value. A test counts them in its source.
	lines, sites int
}

// A Codec is an encoder under its name.
type Codec struct {
	Name  string
	New   func() codec.Codec
	Words string // what it is
}

// Builtin is acp-bench's own catalog. The first strategy is the default baseline.
var Builtin = Catalog{
	Strategies: []Strategy{
		{"gate", gate.Strategy{}, "encodes the whole reply as a check, then again to send it", 11, 1},
		{"persite", persite.Strategy{}, "checks by encoding only the parts that could be bad", 296, 54},
		{"single", single.Strategy{}, "encodes once, and sends the bytes that it checked", 9, 1},
		{"typed", typed.Strategy{}, "checks each Go type once, then only the values that could be bad", 792, 5},
	},
	Codecs: []Codec{
		{"std", codec.Std, "encoding/json"},
		{"jsonv2", jsonv2.New, "encoding/json/v2"},
		{"goccy", goccy.New, "goccy/go-json"},
		{"sonic", sonic.New, "bytedance/sonic"},
		{"direct", direct.New, "acp-bench's own encoders for ACP's types"},
	},
	Shapes: payloads.Shapes,
}

// References are timed beside the strategies, and never ranked.
var References = []Strategy{
	{matrix.Unchecked, reference.Unchecked{}, "makes no check at all", 0, 0},
	{matrix.Spliced, reference.Spliced{}, "writes the SDK's envelope around the result's bytes, with no second scan", 0, 0},
	{matrix.Floor, reference.Unchecked{}, "sends bytes encoded beforehand", 0, 0},
}

// Axes returns every value of each axis that has a list of them.
func (c Catalog) Axes() matrix.Selection {
	axes := matrix.Selection{Shapes: payloads.Names(c.Shapes), Paths: matrix.Paths}
	for _, row := range c.Strategies {
		axes.Strategies = append(axes.Strategies, row.Name)
	}
	for _, row := range c.Codecs {
		axes.Codecs = append(axes.Codecs, row.Name)
	}
	return axes
}

// Sources returns the size of each built-in strategy's code.
func Sources() []record.Source {
	var sources []record.Source
	for _, row := range Builtin.Strategies {
		sources = append(sources, record.Source{Strategy: row.Name, Lines: row.lines, Sites: row.sites})
	}
	return sources
}

// Usable returns the codecs that can run here under their own names.
func (c Catalog) Usable() []codec.Codec {
	var usable []codec.Codec
	for _, row := range c.Codecs {
		if Unavailable(row.Name) == nil {
			usable = append(usable, row.New())
		}
	}
	return usable
}

// Own returns the shapes that a user's program has added.
func (c Catalog) Own() []payloads.Shape {
	return slices.DeleteFunc(slices.Clone(c.Shapes), func(s payloads.Shape) bool { return s.New == nil })
}

// Lookup returns a contender's parts. The floor has its own codec, whatever who says.
func (c Catalog) Lookup(who matrix.Contender) (peer.Strategy, codec.Codec, error) {
	strategies := slices.Concat(c.Strategies, References)
	s := slices.IndexFunc(strategies, func(s Strategy) bool { return s.Name == who.Strategy })
	k := slices.Index(c.Axes().Codecs, who.Codec)
	switch {
	case who.Strategy == matrix.Floor:
		return strategies[s].Design, reference.Floor{}, nil
	case s < 0 || k < 0:
		return nil, nil, fmt.Errorf("no built-in contender is named %s", who)
	}
	return strategies[s].Design, c.Codecs[k].New(), Unavailable(who.Codec)
}

// ErrNeedsNewerGo is why a codec is missing from this build altogether.
var ErrNeedsNewerGo = errors.New("build acp-bench with Go 1.27 or later")

// Unavailable says why a codec cannot run under its own name here, or returns nil.
func Unavailable(name string) error {
	switch {
	case name == "jsonv2" && !jsonv2.Available:
		return fmt.Errorf("%s has no encoding/json/v2; %w", runtime.Version(), ErrNeedsNewerGo)
	case name == "sonic" && !sonic.Native():
		return fmt.Errorf("sonic would fall back to encoding/json on %s with %s", runtime.GOARCH, runtime.Version())
	}
	return nil
}
