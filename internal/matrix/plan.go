package matrix

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Selection narrows or widens a preset. An empty axis keeps the preset's values.
type Selection struct {
	Strategies []string
	Codecs     []string
	Shapes     []Shape
	Sizes      []Size
	Paths      []Path
}

// A Preset is a ready choice of cells and contenders.
type Preset struct {
	Name   string
	Effort time.Duration // spent on a contender in a cell in a round
	codecs []string      // all, if empty
	blocks []block       // the last also serves paths that the preset does not name
	extra  block         // more cells, for the first codec alone
	shapes []Shape       // if any, in the place of every block's
	axes   Selection
}

// A block is a cross product of cells.
type block struct {
	paths  []Path
	shapes []Shape // all, if empty
	sizes  []Size
}

var (
	commonShapes = []Shape{File, List, Raw}
	fourSizes    = []Size{KB, 10 * KB, 100 * KB, MB}
	endSizes     = []Size{KB, MB}

	// With one shape of each kind of result on one path for each kind of transport, a run can answer for all.
	kindPaths  = []Path{Encode, Wrap, Memory}
	kindShapes = []Shape{File, List, Raw, Hooked, Preencoded}

	presets = []Preset{
		{Name: "quick", Effort: 4 * time.Millisecond, extra: block{kindPaths, kindShapes, []Size{10 * KB}}, blocks: []block{
			{[]Path{Encode}, commonShapes, fourSizes},
			{[]Path{Stdio}, []Shape{File}, endSizes},
		}},
		{Name: "ci", Effort: 12 * time.Millisecond, codecs: []string{"std", "sonic"}, blocks: []block{
			{[]Path{Encode}, commonShapes, endSizes},
			{[]Path{Stdio}, []Shape{File}, endSizes},
		}},
		{Name: "full", Effort: 16 * time.Millisecond, extra: block{kindPaths, kindShapes, fourSizes}, blocks: []block{
			{[]Path{Encode}, nil, append([]Size{MinSize}, fourSizes...)},
			{[]Path{Wrap, Stdio, WS, HTTP, Memory}, commonShapes, endSizes},
		}},
	}
)

// PresetNamed returns the preset quick, ci or full, over the values of axes.
func PresetNamed(name string, axes Selection) (Preset, error) {
	var names []string
	for _, p := range presets {
		if strings.EqualFold(p.Name, name) {
			p.axes = axes
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Preset{}, unknown("preset", name, names)
}

// WithShapes returns the preset with other shapes in the place of its own, if there are any.
func (p Preset) WithShapes(shapes []Shape) Preset {
	p.shapes = shapes
	return p
}

// Cells returns the cross product of the values that sel names and the
// preset's values on the other axes.
func (p Preset) Cells(sel Selection) (cells []Cell) {
	for _, path := range Paths {
		if len(sel.Paths) > 0 && !slices.Contains(sel.Paths, path) {
			continue
		}
		cells = append(cells, p.mainCells(path, sel)...)
		for _, cell := range p.cross(path, p.extra, sel) {
			if slices.Contains(p.extra.paths, path) && !slices.Contains(cells, cell) {
				cells = append(cells, cell)
			}
		}
	}
	return cells
}

// mainCells are those of a path in which every codec is timed.
func (p Preset) mainCells(path Path, sel Selection) []Cell {
	if i := slices.IndexFunc(p.blocks, func(b block) bool { return slices.Contains(b.paths, path) }); i >= 0 {
		return p.cross(path, p.blocks[i], sel)
	}
	if slices.Contains(sel.Paths, path) {
		return p.cross(path, p.blocks[len(p.blocks)-1], sel)
	}
	return nil
}

func (p Preset) cross(path Path, b block, sel Selection) (cells []Cell) {
	for _, shape := range or(sel.Shapes, p.shapes, b.shapes, p.axes.Shapes) {
		for _, size := range or(sel.Sizes, b.sizes) {
			cells = append(cells, Cell{path, shape, size})
		}
	}
	return cells
}

// SoleCodec returns the one codec that is timed in one of the preset's cells, or
// "" if all are.
func (p Preset) SoleCodec(cell Cell, sel Selection) string {
	if len(sel.Codecs) > 0 || slices.Contains(p.mainCells(cell.Path, sel), cell) {
		return ""
	}
	return p.axes.Codecs[0]
}

// Contenders returns the built-in strategy and codec pairs that sel and the
// preset name, without references.
func (p Preset) Contenders(sel Selection) []Contender {
	var all []Contender
	for _, codec := range or(sel.Codecs, p.codecs, p.axes.Codecs) {
		for _, strategy := range or(sel.Strategies, p.axes.Strategies) {
			all = append(all, Contender{strategy, codec})
		}
	}
	return all
}

// or returns the first of its arguments that is not empty.
func or[T any](choices ...[]T) []T {
	for _, c := range choices {
		if len(c) > 0 {
			return c
		}
	}
	return nil
}

// Or fills the axes that s leaves open from defaults.
func (s Selection) Or(defaults Selection) Selection {
	return Selection{
		or(s.Strategies, defaults.Strategies), or(s.Codecs, defaults.Codecs),
		or(s.Shapes, defaults.Shapes), or(s.Sizes, defaults.Sizes), or(s.Paths, defaults.Paths),
	}
}

// Choose checks names against an axis's values. It returns those named, once
// each and in the axis's order.
func Choose[T ~string](axis string, names []string, values []T) ([]T, error) {
	named := map[T]bool{}
	for _, name := range names {
		v := T(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(values, v) {
			return nil, unknown(axis, name, values)
		}
		named[v] = true
	}
	return slices.DeleteFunc(slices.Clone(values), func(v T) bool { return !named[v] }), nil
}

func unknown[T ~string](axis, name string, values []T) error {
	var names []string
	for _, v := range values {
		names = append(names, string(v))
	}
	return fmt.Errorf("unknown %s %q; choose from %s", axis, name, strings.Join(names, ", "))
}
