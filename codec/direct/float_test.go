package direct

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

// checkFloat tries f and its neighbours, of both signs and both sizes.
func checkFloat(t *testing.T, f float64) {
	g := float32(f)
	for _, v := range []any{
		f, -f, math.Nextafter(f, 0), math.Nextafter(f, math.Inf(1)),
		g, -g, math.Nextafter32(g, 0), math.Nextafter32(g, float32(math.Inf(1))),
	} {
		want, wantErr := json.Marshal(v)
		if got, err := New().Append(nil, v); string(got) != string(want) || (err == nil) != (wantErr == nil) {
			t.Fatalf("%T %b: got %s, %v; want %s, %v", v, v, got, err, want, wantErr)
		}
	}
}

func TestFloatsAtTheEdges(t *testing.T) {
	for _, f := range []float64{0, math.MaxFloat32, math.MaxFloat64, math.SmallestNonzeroFloat64, math.NaN()} {
		checkFloat(t, f)
	}
	for exponent := -110; exponent < 80; exponent++ {
		checkFloat(t, math.Pow10(exponent))
		// Few bits make for decimals that end in a tie.
		for n := range 64 {
			checkFloat(t, math.Ldexp(float64(n), exponent))
			checkFloat(t, math.Ldexp(float64(1<<23+n), exponent))
			checkFloat(t, math.Ldexp(float64(1<<52+int64(n)), exponent))
		}
	}
}

func TestRandomFloats(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 10000 {
		f := math.Ldexp(r.NormFloat64(), r.IntN(100)-30)
		checkFloat(t, f)
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'e', r.IntN(16), 64), 64)
		checkFloat(t, rounded)
	}
}

func FuzzFloat(f *testing.F) {
	f.Add(math.Float64bits(0.1))
	f.Fuzz(func(t *testing.T, raw uint64) { checkFloat(t, math.Float64frombits(raw)) })
}
