package strategies_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/persite"
	"github.com/acp-bench/acp-bench/strategies/single"
	"github.com/acp-bench/acp-bench/strategies/typed"
)

// BenchmarkCheck times the two partial checks alone, beside one std encode.
func BenchmarkCheck(b *testing.B) {
	for _, shape := range []matrix.Shape{matrix.File, matrix.List, matrix.Raw} {
		p, err := payloads.Generate(shape, 1<<20, 1)
		require.NoError(b, err)
		v, err := p.Value()
		require.NoError(b, err)
		for i, s := range []peer.Strategy{single.Strategy{}, persite.Strategy{}, typed.Strategy{}} {
			b.Run(string(shape)+"/"+[]string{"encode", "persite", "typed"}[i], func(b *testing.B) {
				b.ReportAllocs()
				c, r := codec.Std(), &peer.Response{Result: v}
				for b.Loop() {
					out, err := s.Prepare(c, r)
					if err != nil {
						b.Fatal(err)
					}
					out.Discard()
				}
			})
		}
	}
}
