// Package adapter makes a JSON library keep the contract of codec.Codec's Append.
package adapter

import (
	"reflect"
	"sync"
	"unicode/utf8"

	"github.com/acp-bench/acp-bench/codec/internal/escape"
)

// An Output is the buffer that a library's encoder is bound to. Its bytes are
// swapped for each value.
type Output struct{ Bytes []byte }

// Write takes one whole value from a library's Encoder, and drops the newline after it.
func (o *Output) Write(line []byte) (int, error) {
	o.Bytes = append(o.Bytes, line[:len(line)-1]...)
	return len(line), nil
}

// An EncodeFunc appends v to the Output that it was made for. One goroutine at a
// time calls it.
type EncodeFunc func(v any) error

type encoder struct {
	out    Output
	encode EncodeFunc
}

// A Codec is a library as a codec.Predictable.
type Codec struct {
	name      string
	safeDepth int
	unmarshal func(data []byte, v any) error
	encoders  sync.Pool // so that Append allocates nothing of its own
}

// New returns a codec whose encoders are made by bind.
func New(name string, safeDepth int, unmarshal func([]byte, any) error, bind func(*Output) EncodeFunc) *Codec {
	return &Codec{name, safeDepth, unmarshal, sync.Pool{New: func() any {
		e := new(encoder)
		e.encode = bind(&e.out)
		return e
	}}}
}

// Name implements the method of codec.Codec.
func (c *Codec) Name() string { return c.name }

// SafeDepth implements the method of codec.Predictable.
func (c *Codec) SafeDepth() int { return c.safeDepth }

// Unmarshal implements the method of codec.Codec.
func (c *Codec) Unmarshal(data []byte, v any) error { return c.unmarshal(data, v) }

// Append implements the method of codec.Codec. An encoder that a panic has
// passed through is not used again.
func (c *Codec) Append(dst []byte, v any) (out []byte, err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			out, err = dst, &refusal{root: reflect.TypeOf(v), panicked: panicked}
		}
	}()
	e := c.encoders.Get().(*encoder)
	e.out.Bytes = dst
	err = e.encode(v)
	out, e.out.Bytes = e.out.Bytes, nil
	c.encoders.Put(e)
	if err != nil {
		return KeepGrowth(dst, out), &refusal{root: reflect.TypeOf(v), cause: err}
	}

	// Every library passes on invalid UTF-8 from a hook, and none tells whether
	// it ran one. All get the same scan, so that it favours none.
	if !escape.ValidUTF8(out[len(dst):]) {
		out = repairUTF8(out, len(dst))
	}
	return out, nil
}

// KeepGrowth returns dst, in the larger array that a failed encode grew if
// there is one, so that a pooled buffer need not grow again for each failure.
// It does not trust the length of grown, in which sonic can leave garbage.
func KeepGrowth(dst, grown []byte) []byte {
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
