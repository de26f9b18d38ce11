// Package direct is a codec with encoders of its own for the types of package
// acp, for untyped values and for raw JSON. It shows how much is left to win
// once the best library is in place, and leaves all other work to a library.
//
// It escapes strings with AVX2 where the processor has it. The build tag purego
// turns the assembly off.
package direct

import (
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/goccy"
	"github.com/acp-bench/acp-bench/codec/sonic"
)

//go:generate go run ../../internal/gen/encoders ../../acp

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
