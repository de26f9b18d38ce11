// Package single encodes a response once, and sends those bytes. The check is
// the write, so the two cannot disagree, but the transport must take bytes.
package single

import (
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/peer"
)

// Strategy is the single encode. The zero value is ready to use.
type Strategy struct{}

// Prepare encodes r into a pooled buffer, with the envelope written around the
// codec's output in place.
func (Strategy) Prepare(c codec.Codec, r *peer.Response) (peer.Outgoing, error) {
	return r.Encode(c)
}
