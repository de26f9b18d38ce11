package codec

import (
	"reflect"
	"sync"
	"unicode/utf8"

	simd "github.com/bytedance/sonic/utf8"
	"golang.org/x/sys/cpu"

	"github.com/acp-bench/acp-bench/codec/internal/escape"
)

// A stream is a library's encoder, bound to a buffer that can be swapped. It
// is pooled, so that Append allocates nothing of its own.
type stream struct {
	buf    []byte
	encode func(v any) error // appends to buf, itself or through Write
}

// Write takes one whole value from a library's Encoder, and drops the newline after it.
func (s *stream) Write(line []byte) (int, error) {
	s.buf = append(s.buf, line[:len(line)-1]...)
	return len(line), nil
}

// appendFrom makes a library keep the contract of [Codec.Append]. A stream that
// a panic has passed through is not used again.
func appendFrom(streams *sync.Pool, dst []byte, v any) (out []byte, err error) {
	defer func() {
		if p := recover(); p != nil {
			out, err = dst, &refusal{root: reflect.TypeOf(v), panicked: p}
		}
	}()
	s := streams.Get().(*stream)
	s.buf = dst
	err = s.encode(v)
	out, s.buf = s.buf, nil
	streams.Put(s)
	if err != nil {
		return keepGrowth(dst, out), &refusal{root: reflect.TypeOf(v), cause: err}
	}

	// Every library passes on invalid UTF-8 from a hook, and none tells whether
	// it ran one. All get the same scan, so that it favours none.
	if !validUTF8(out[len(dst):]) {
		out = repairUTF8(out, len(dst))
	}
	return out, nil
}

// validUTF8 is the quickest check at hand. Without AVX2, sonic's takes a byte at a time.
func validUTF8(b []byte) bool {
	if cpu.X86.HasAVX2 {
		return simd.Validate(b)
	}
	return escape.ValidUTF8(b)
}

// keepGrowth returns dst, in the larger array that a failed encode grew if
// there is one, so that a pooled buffer need not grow again for each failure.
// It does not trust the length of grown, in which sonic can leave garbage.
func keepGrowth(dst, grown []byte) []byte {
	if cap(grown) > cap(dst) {
		return append(grown[:0], dst...)
	}
	return dst
}

// repairUTF8 replaces each invalid byte of b[start:] with U+FFFD, as
// encoding/json does. In valid JSON such a byte can only be inside a string.
func repairUTF8(b []byte, start int) []byte {
	text := string(b[start:])
	b = b[:start]
	for _, r := range text {
		b = utf8.AppendRune(b, r)
	}
	return b
}
