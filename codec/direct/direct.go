// Package direct is a codec with encoders of its own for the types of package
// acp, for untyped values and for raw JSON. It shows how much is left to win
// once the best library is in place, and leaves all other work to a library.
//
// The choice is made for each part of a value, so one unknown type in a _meta does
// not slow the rest. goccy gets every other type, including any that has a
// MarshalJSON or embeds a type of acp, and whatever lies over 64 interfaces deep.
//
// Source text has an escape every dozen bytes or so, at places that a processor
// cannot predict. So the assembly that escapes strings does the same work on each
// block of 32 bytes. It needs amd64 with AVX2 and BMI2. Elsewhere, or with the build
// tag purego or GODEBUG=cpu.avx2=off, Go code gives the same output.
//
// After a change to the escaping or the floats, test with and without -tags purego,
// and run the fuzz tests here and in codec/internal/escape.
package direct

import (
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/goccy"
	"github.com/acp-bench/acp-bench/codec/sonic"
)

// New returns the codec. It is [codec.Predictable]. It writes the entries of a
// map in no set order, and may write to any spare capacity of the buffer that it
// appends to.
func New() codec.Codec { return direct{} }

type direct struct{}

// library takes each part of a value that the encoders here do not know, or
// would not write. So hooks run only there, and its rules are this codec's.
var library = goccy.New().(codec.Predictable)

// decoder is sonic, which is much the quickest on long strings, unless it would
// fall back to encoding/json.
var decoder = func() codec.Codec {
	if sonic.Native() {
		return sonic.New()
	}
	return library
}()

func (direct) Name() string                       { return "direct" }
func (direct) SafeDepth() int                     { return library.SafeDepth() }
func (direct) Unmarshal(data []byte, v any) error { return decoder.Unmarshal(data, v) }

func (direct) Append(dst []byte, v any) ([]byte, error) {
	out, err := appendValue(dst, v, 0)
	if err != nil {
		// Keep any growth, or a pooled buffer would grow again for each failure.
		return out[:len(dst)], err
	}
	return out, nil
}
