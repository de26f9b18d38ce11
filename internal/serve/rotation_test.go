package serve

import (
	"runtime"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/peer"
)

func rotationOf(t *testing.T, shape matrix.Shape, size matrix.Size) (*Rotation, payloads.Payload) {
	opts := peer.Options{Codec: codec.Std()}
	payload, err := payloads.Generate(shape, size, 1)
	require.NoError(t, err)
	held, err := Hold(payload, opts)
	require.NoError(t, err)
	p, err := NewPeer(matrix.Encode, opts)
	require.NoError(t, err)
	return p.Rotate([]*Held{held}), payload
}

func TestARotationTakesItsPayloadsInTurn(t *testing.T) {
	var ran []int
	r := &Rotation{set: []*Held{{}, {}, {}}}
	for i := range r.set {
		r.Ops = append(r.Ops, Op{Run: func() { ran = append(ran, i) }})
	}
	r.Renew(-1, 4)
	for range 4 {
		r.Run()
	}
	assert.Equal(t, []int{2, 0, 1, 2}, ran)
}

func TestRenewalChangesNoReply(t *testing.T) {
	for _, shape := range payloads.Names(payloads.Shapes) {
		r, payload := rotationOf(t, shape, 10*matrix.KB)
		r.Renew(0, 1)
		assert.NoError(t, payload.Verify(r.Ops[0].Sample()), shape)
	}
}

func TestARoundSizeAllocatesAsOftenAsAnOddOne(t *testing.T) {
	if host.Instrumented() != "" {
		t.Skip("under the race detector, a pool drops some of what it is given")
	}
	defer beQuiet()()
	allocs := func(size matrix.Size) float64 {
		r, _ := rotationOf(t, matrix.File, size)
		runtime.GC()
		runtime.GC() // which empties the pools
		r.Run()
		r.Renew(0, 1)
		return testing.AllocsPerRun(10, r.Run)
	}
	assert.Equal(t, allocs(matrix.KB-1), allocs(matrix.KB))
}

func TestRenewalMovesLongText(t *testing.T) {
	for shape, text := range map[matrix.Shape]func(result any) string{
		matrix.File: func(result any) string { return result.(*acp.ReadTextFileResponse).Content },
		matrix.Blob: func(result any) string { return result.(map[string]any)["blob"].(string) },
	} {
		r, _ := rotationOf(t, shape, 10*matrix.KB)
		offsets := map[uintptr]bool{}
		for range 20 {
			r.Renew(0, 1)
			offsets[uintptr(unsafe.Pointer(unsafe.StringData(text(r.set[0].result))))%page] = true
		}
		assert.Greater(t, len(offsets), 10, shape)
	}
}

func TestOnlyALargeValueWithNothingToMoveIsLeftAlone(t *testing.T) {
	for _, test := range []struct {
		shape matrix.Shape
		size  matrix.Size
		want  bool
	}{
		{matrix.Raw, matrix.MB, true},
		{matrix.Raw, 100 * matrix.KB, false},
		{matrix.File, matrix.MB, false},
		{matrix.Blob, matrix.MB, false},
		{matrix.Preencoded, matrix.MB, false},
	} {
		payload, err := payloads.Generate(test.shape, test.size, 1)
		require.NoError(t, err)
		held, err := Hold(payload, peer.Options{Codec: codec.Std()})
		require.NoError(t, err)
		held.renew()
		assert.Equal(t, test.want, held.inert, "%s at %s", test.shape, test.size)
	}
}

func TestRenewalEndsOnAUsersCycle(t *testing.T) {
	type node struct{ parent *node }
	loop := new(node)
	loop.parent = loop
	w := renewal{steps: 100}
	assert.Same(t, loop, w.dynamic(loop))
}
