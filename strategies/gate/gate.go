// Package gate checks a response by encoding all of it and discarding the bytes.
// It covers shapes that nobody has written yet, at the price of a second encode.
package gate

import (
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/peer"
)

// Strategy is the gate. The zero value is ready to use.
type Strategy struct{}

// Prepare encodes r into a pooled buffer, and hands on the value if that worked.
func (Strategy) Prepare(c codec.Codec, r *peer.Response) (peer.Outgoing, error) {
	trial, err := r.Encode(c)
	trial.Discard()
	return r.Value(), err
}
