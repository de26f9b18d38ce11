//go:build !purego && unix

package escape

import "testing"

func TestWithoutAVX2(t *testing.T) {
	defer func(was bool) { useAVX2 = was }(useAVX2)
	useAVX2 = false
	t.Run("boundaries", TestAcrossBoundaries)
	t.Run("text", TestMatchesEncodingJSON)
	t.Run("UTF-8", TestVerbatimUTF8IsExact)
	t.Run("buffers", TestStaysInsideItsBuffers)
}
