// Package typed checks a response without encoding it. It proves a Go type safe
// once, and at each reply walks only what the type leaves open: interfaces,
// floats, hooks and the like. A result that is returned many times can be
// checked once, with [Seal]. [Check] is the same check, for use with any SDK.
//
// The walk only ever passes a value. Whatever it cannot pass it puts to the
// codec, so every refusal is the codec's own.
package typed

import (
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/peer"
)

// Strategy is the typed check. The zero value is ready to use.
type Strategy struct{}

// Prepare checks r's result or error data, and hands on the value. A codec that
// is not [codec.Predictable] allows no proof, and is given the whole value.
func (Strategy) Prepare(c codec.Codec, r *peer.Response) (peer.Outgoing, error) {
	if r.Error == nil {
		if value, ok := unseal(c, r.Result); ok {
			r.Result = value
			return r.Value(), nil
		}
		return r.Value(), check(c, r.Result)
	}
	if value, ok := unseal(c, r.Error.Data); ok && value != nil {
		r.Error = &peer.Error{Code: r.Error.Code, Message: r.Error.Message, Data: value}
		return r.Value(), nil
	}
	return r.Value(), check(c, r.Error.Data)
}

// Check returns nil if encoding/json can encode v, and otherwise an error that
// says where it would fail. It needs no peer: call it on what a handler is about
// to return to an SDK. It runs v's hooks, so they will run twice.
func Check(v any) error { return check(codec.Std(), v) }

// check returns nil if c can write v, and otherwise why not.
func check(c codec.Codec, v any) error {
	if p, ok := c.(codec.Predictable); ok {
		w := walker{codec: c, safeDepth: p.SafeDepth()}
		f := w.open(v, w.safeDepth)
		w.release()
		switch {
		case f == nil && !w.unsure:
			return nil
		case f != nil && f != undecided:
			return f
		}
	}
	whole := peer.Response{Result: v}
	trial, err := whole.Encode(c)
	trial.Discard()
	return err
}
