//go:build !race

package codec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/sonic"
)

// Under the race detector, a pool drops some of what it is given.
func TestAppendAllocatesNothingOfItsOwn(t *testing.T) {
	each(t, func(t *testing.T, c codec.Codec) {
		var v any = &struct{ Content string }{"a\nb"}
		buf := make([]byte, 0, 1024)
		allowed := 0.0
		if c == sonic.New() {
			allowed = 1 // EncodeInto moves its own copy of the interface to the heap
		}
		assert.LessOrEqual(t, testing.AllocsPerRun(100, func() { _, _ = c.Append(buf, v) }), allowed)
		t.Log(testing.AllocsPerRun(100, func() { _, _ = c.Append(buf, v) }))
	})
}
