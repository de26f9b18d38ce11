package matrix

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseSize(t *testing.T) {
	for text, want := range map[string]Size{
		"1kb": 1024, "1KiB": 1024, "1024": 1024, "1K": 1024, "1 KB": 1024, "1024B": 1024,
		"100B": 100, "1.5MB": 1536 * KB, "16mib": 16 * MB,
	} {
		got, err := ParseSize(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for text, want := range map[string]string{
		"": "unknown size", "-1KB": "unknown size", "1KBB": "unknown size", "1e3": "unknown size", "big": "unknown size",
		"99": "out of range", "17MB": "out of range", "1GB": "out of range", "99999999999999999999999": "out of range",
	} {
		_, err := ParseSize(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestNameRoundTrips(t *testing.T) {
	gate := Contender{"gate", "sonic"}
	assert.Equal(t, "Respond/path=encode/shape=file/size=1MB/codec=sonic/strategy=gate", Name(Cell{Encode, File, MB}, gate))
	for _, size := range []Size{2, 100, KB, KB + 1, 1536 * KB, 40 * MB} {
		want := Cell{WS, FailLate, size}
		cell, contender, err := ParseName(Name(want, gate))
		require.NoError(t, err)
		assert.Equal(t, want, cell)
		assert.Equal(t, gate, contender)
	}
	_, _, err := ParseName("Encode/size=1KB")
	assert.Error(t, err)
}

var axes = Selection{
	Strategies: []string{"a", "b", "c", "d"}, Codecs: []string{"std", "goccy", "sonic", "direct"},
	Shapes: []Shape{File, List, Raw, Blob},
}

func TestPresets(t *testing.T) {
	for name, want := range map[string]struct{ cells, contenders int }{
		"quick": {3*4 + 2 + (2 + 5 + 5), 16},
		"ci":    {3*2 + 2, 8},
		"full":  {4*5 + 5*3*2 + (2*4 + 2*14), 16},
	} {
		p, err := PresetNamed(name, axes)
		require.NoError(t, err)
		assert.Len(t, p.Cells(Selection{}), want.cells, name)
		assert.Len(t, p.Contenders(Selection{}), want.contenders, name)
	}
	_, err := PresetNamed("fast", axes)
	assert.EqualError(t, err, `unknown preset "fast"; choose from quick, ci, full`)
}

func TestSelectionKeepsThePresetsOtherAxes(t *testing.T) {
	quick, err := PresetNamed("quick", axes)
	require.NoError(t, err)
	sel := Selection{Sizes: []Size{2 * KB}}
	assert.Equal(t,
		[]Cell{{Encode, File, 2 * KB}, {Encode, List, 2 * KB}, {Encode, Raw, 2 * KB}, {Stdio, File, 2 * KB}},
		slices.DeleteFunc(quick.Cells(sel), func(c Cell) bool { return quick.SoleCodec(c, sel) != "" }))
	assert.Equal(t, []Cell{{WS, Blob, KB}, {WS, Blob, MB}}, quick.Cells(Selection{Paths: []Path{WS}, Shapes: []Shape{Blob}}))
}

func TestChoose(t *testing.T) {
	got, err := Choose("codec", []string{"Sonic", " std", "sonic"}, axes.Codecs)
	require.NoError(t, err)
	assert.Equal(t, []string{"std", "sonic"}, got)
	_, err = Choose("codec", []string{"sonik"}, axes.Codecs)
	assert.EqualError(t, err, `unknown codec "sonik"; choose from std, goccy, sonic, direct`)
}

func TestTheExtraCellsAreForStdUnlessTheSelectionSaysOtherwise(t *testing.T) {
	quick, err := PresetNamed("quick", axes)
	require.NoError(t, err)
	cell := Cell{Memory, File, 10 * KB}
	assert.Contains(t, quick.Cells(Selection{}), cell)
	assert.Equal(t, "std", quick.SoleCodec(cell, Selection{}))
	assert.Empty(t, quick.SoleCodec(cell, Selection{Codecs: []string{"goccy"}}))
	assert.Empty(t, quick.SoleCodec(cell, Selection{Paths: []Path{Memory}, Sizes: []Size{10 * KB}}))
}
