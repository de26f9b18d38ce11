package codec

import (
	"io"
	"reflect"
	"strings"
	"sync"

	"github.com/bytedance/sonic"
	"github.com/bytedance/sonic/encoder"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// Sonic returns the codec of github.com/bytedance/sonic. It is [Predictable].
// It writes the entries of a map in no set order. See also [SonicNative].
func Sonic() Codec { return sonicCodec{} }

// SonicNative reports whether [Sonic] runs sonic's own code. With a processor
// or Go release that it does not know, sonic falls back to encoding/json, and
// must not be timed under its own name.
func SonicNative() bool { return sonic.APIKind == sonic.UseSonicJSON }

type sonicCodec struct{}

var sonicStreams = sync.Pool{New: func() any {
	s := &sonicStream{}
	s.encode = sonicDefect.guard(s.encodeCheaply)
	return &s.stream
}}

// A sonicStream picks the cheapest way to keep a hook's newlines and broken
// strings out of the output, which sonic's own check lets through.
//
// CompactMarshaler puts each hook's output through encoding/json, which is slow
// but costs nothing where no hook runs. A scan of the finished output is far
// quicker, but would tax every value. So a type that shows a hook gets the scan,
// and any other gets the option, for the hooks that its interfaces may hold.
type sonicStream struct {
	stream
	last    reflect.Type // so that a run of one type costs only a comparison
	options encoder.Options
}

// ValidateString is left out because appendFrom does the same for the new bytes
// alone. NoEncoderNewline is for the fallback.
const (
	sonicDefault   = encoder.NoEncoderNewline
	sonicStrict    = sonicDefault | encoder.CompactMarshaler
	sonicUnchecked = sonicDefault | encoder.NoValidateJSONMarshaler
)

var jsonHooks = typeSearch{is: func(t reflect.Type) bool {
	return t.Implements(marshaler) || reflect.PointerTo(t).Implements(marshaler)
}}

func sonicOptions(t reflect.Type) encoder.Options {
	switch {
	case t == nil || jsonHooks.in(t) == nil:
		return sonicStrict
	case t.Implements(marshaler):
		return sonicUnchecked // the scan sees the hook's output and nothing else
	}
	return sonicDefault // only sonic can see that "1,2" in an array came from one hook
}

func (s *sonicStream) encodeCheaply(v any) error {
	if t := reflect.TypeOf(v); t != s.last || t == nil {
		s.last, s.options = t, sonicOptions(t)
	}
	dst := s.buf
	err := encoder.EncodeInto(&s.buf, v, s.options)
	switch {
	case s.options == sonicStrict:
		return err
	case isSonicSyntaxError(err):
		// That error quotes the value, and is also given for valid JSON that
		// is more than 4,096 levels deep. The slow way has neither fault.
		s.buf = keepGrowth(dst, s.buf)
		return encoder.EncodeInto(&s.buf, v, sonicStrict)
	case err != nil:
		return err
	}
	text := s.buf[len(dst):]
	var ok bool
	if s.buf, ok = jsonscan.AppendCompact(s.buf[:len(dst)], text); !ok {
		return jsonscan.Check(text)
	}
	return nil
}

// isSonicSyntaxError looks at the type first, so as to run no Error method of a user's.
func isSonicSyntaxError(err error) bool {
	return reflect.TypeOf(err) == reflect.TypeOf(io.EOF) && strings.HasPrefix(err.Error(), "invalid Marshaler output")
}

// Unmarshal copies its input once and decoded strings refer to that copy, so
// CopyString would only copy them again.
var sonicDecoder = sonic.Config{ValidateString: true}.Froze()

func (sonicCodec) Name() string                             { return "sonic" }
func (sonicCodec) Append(dst []byte, v any) ([]byte, error) { return appendFrom(&sonicStreams, dst, v) }
func (sonicCodec) Unmarshal(data []byte, v any) error       { return sonicDecoder.Unmarshal(data, v) }

// SafeDepth is the limit for maps, which take two of sonic's 4,096 stack slots
// where any other level takes one.
func (sonicCodec) SafeDepth() int { return 2047 }
