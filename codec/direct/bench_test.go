package direct_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/direct"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
)

// shapes leaves out those that are a list to a codec.
var shapes = []matrix.Shape{
	matrix.File, matrix.Terminal, matrix.List, matrix.Raw, matrix.Blob,
	matrix.Preencoded, matrix.Error, matrix.FailEarly, matrix.FailLate,
}

func generate(tb testing.TB, shape matrix.Shape, size matrix.Size) (payloads.Payload, any) {
	p, err := payloads.Generate(shape, size, 1)
	require.NoError(tb, err)
	v, err := p.Value()
	require.NoError(tb, err)
	return p, v
}

// These benchmarks are for profiling a change. To compare codecs, use "acp-bench
// run", whose paired bursts stand up to a noisy machine.
func eachCell(b *testing.B, run func(b *testing.B, c codec.Codec, p payloads.Payload, v any)) {
	for _, shape := range shapes {
		for _, size := range []matrix.Size{100, 1 << 10, 100 << 10, 1 << 20} {
			for _, c := range []codec.Codec{codec.Std(), codec.Goccy(), codec.Sonic(), direct.New()} {
				b.Run(fmt.Sprintf("shape=%s/size=%s/codec=%s", shape, size, c.Name()), func(b *testing.B) {
					p, v := generate(b, shape, size)
					b.SetBytes(int64(size))
					b.ReportAllocs()
					run(b, c, p, v)
				})
			}
		}
	}
}

func BenchmarkAppend(b *testing.B) {
	eachCell(b, func(b *testing.B, c codec.Codec, _ payloads.Payload, v any) {
		buf, _ := c.Append(nil, v) // two of the shapes are meant to fail
		for b.Loop() {
			buf, _ = c.Append(buf[:0], v)
		}
	})
}

func BenchmarkUnmarshal(b *testing.B) {
	eachCell(b, func(b *testing.B, c codec.Codec, p payloads.Payload, _ any) {
		for b.Loop() {
			v := acp.NewResult(p.Method)
			if v == nil {
				v = new(any)
			}
			if err := c.Unmarshal(p.JSON, v); err != nil {
				b.Fatal(err)
			}
		}
	})
}
