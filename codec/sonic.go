package codec

import (
	"sync"

	"github.com/bytedance/sonic"
	"github.com/bytedance/sonic/encoder"
)

// Sonic returns the codec of github.com/bytedance/sonic. It is [Predictable].
// It writes the entries of a map in no set order. See also [SonicNative].
func Sonic() Codec { return sonicCodec{} }

// SonicNative reports whether [Sonic] runs sonic's own code. With a processor
// or Go release that it does not know, sonic falls back to encoding/json, and
// must not be timed under its own name.
func SonicNative() bool { return sonic.APIKind == sonic.UseSonicJSON }

type sonicCodec struct{}

// Without CompactMarshaler, a hook's newlines and some broken JSON get through.
// ValidateString is left out because appendFrom does the same for the new bytes
// alone. NoEncoderNewline is for the fallback.
const sonicOptions = encoder.CompactMarshaler | encoder.NoEncoderNewline

var sonicStreams = sync.Pool{New: func() any {
	s := new(stream)
	s.encode = sonicDefect.guard(func(v any) error { return encoder.EncodeInto(&s.buf, v, sonicOptions) })
	return s
}}

// Unmarshal copies its input once and decoded strings refer to that copy, so
// CopyString would only copy them again.
var sonicDecoder = sonic.Config{ValidateString: true}.Froze()

func (sonicCodec) Name() string                             { return "sonic" }
func (sonicCodec) Append(dst []byte, v any) ([]byte, error) { return appendFrom(&sonicStreams, dst, v) }
func (sonicCodec) Unmarshal(data []byte, v any) error       { return sonicDecoder.Unmarshal(data, v) }

// SafeDepth is the limit for maps, which take two of sonic's 4,096 stack slots
// where any other level takes one.
func (sonicCodec) SafeDepth() int { return 2047 }
