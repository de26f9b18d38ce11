package direct_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/direct"
	"github.com/acp-bench/acp-bench/codec/goccy"
	"github.com/acp-bench/acp-bench/codec/sonic"
	"github.com/acp-bench/acp-bench/internal/matrix"
)

var (
	sizes  = []matrix.Size{matrix.KB, 100 * matrix.KB, matrix.MB}
	codecs = []codec.Codec{direct.New(), codec.Std(), goccy.New(), sonic.New()}
)

// eachInput hands run about 1 MB of distinct values, to be taken in turn. That
// is too much for the processor to learn, and little enough to stay in cache.
func eachInput(b *testing.B, run func(b *testing.B, size matrix.Size, values []any)) {
	for _, in := range inputs() {
		b.Run(in.name, func(b *testing.B) {
			next := in.load(b)
			for _, size := range sizes {
				b.Run(fmt.Sprintf("size=%s", size), func(b *testing.B) {
					r := rand.New(rand.NewPCG(1, 2))
					values := make([]any, matrix.MB/size)
					for i := range values {
						values[i] = next(r, int(size))
					}
					run(b, size, values)
				})
			}
		})
	}
}

// BenchmarkRivals reports each library's time over direct's. The codecs take
// turns, and a ratio is the median over the turns, so it bears some noise.
func BenchmarkRivals(b *testing.B) {
	eachInput(b, func(b *testing.B, size matrix.Size, values []any) {
		times := make([][]float64, len(codecs))
		buf := make([]byte, 0, 2*size)
		for b.Loop() {
			for i, c := range codecs {
				// The first pass undoes what the codec before did to the cache.
				var start time.Time
				for range 2 {
					start = time.Now()
					for _, v := range values {
						buf, _ = c.Append(buf[:0], v) // two of the shapes are meant to fail
					}
				}
				times[i] = append(times[i], float64(time.Since(start)))
			}
		}
		for i, c := range codecs[1:] {
			ratios := times[1+i]
			for turn := range ratios {
				ratios[turn] /= times[0][turn]
			}
			b.ReportMetric(median(ratios), c.Name()+"/direct")
		}
		b.ReportMetric(median(times[0])/float64(len(values)), "ns/op") // direct's, for one value
	})
}

func median(sample []float64) float64 {
	return slices.Sorted(slices.Values(sample))[len(sample)/2]
}

// BenchmarkAppend is for profiling one codec.
func BenchmarkAppend(b *testing.B) {
	eachInput(b, func(b *testing.B, size matrix.Size, values []any) {
		eachCodec(b, size, func(b *testing.B, c codec.Codec) {
			buf := make([]byte, 0, 2*size)
			for i := 0; b.Loop(); i++ {
				buf, _ = c.Append(buf[:0], values[i%len(values)])
			}
		})
	})
}

func BenchmarkUnmarshal(b *testing.B) {
	for _, shape := range shapes {
		for _, size := range sizes {
			b.Run(fmt.Sprintf("shape=%s/size=%s", shape, size), func(b *testing.B) {
				p, _ := generate(b, shape, size, 1)
				eachCodec(b, size, func(b *testing.B, c codec.Codec) {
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
			})
		}
	}
}

func eachCodec(b *testing.B, size matrix.Size, run func(b *testing.B, c codec.Codec)) {
	for _, c := range codecs {
		b.Run("codec="+c.Name(), func(b *testing.B) {
			b.SetBytes(int64(size))
			b.ReportAllocs()
			run(b, c)
		})
	}
}
