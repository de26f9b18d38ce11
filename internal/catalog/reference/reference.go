// Package reference holds what is timed beside the
// strategies and never ranked.
package reference

import (
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/direct"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/peer"
)

// Unchecked is the strategy of no check at all, which shows what checking costs.
type Unchecked struct{}

// Prepare passes every response.
func (Unchecked) Prepare(_ codec.Codec, r *peer.Response) (peer.Outgoing, error) {
	return r.Value(), nil
}

// Spliced is an SDK that has been changed inside. The strategy makes no check,
// since the SDK's one marshal is the check. The path wrap knows it by its type,
// and then writes the envelope around the result's bytes.
type Spliced struct{ Unchecked }

// Floor is a codec that copies bytes encoded beforehand, which shows what is
// left to win. It leaves any other value to encoding/json.
type Floor struct{}

type ready struct{ json []byte }

// Ready encodes v now, and returns a value for which Append need only copy.
func (Floor) Ready(v any) (any, error) {
	encoded, err := codec.Std().Append(nil, v)
	return &ready{encoded}, err
}

// Name implements [codec.Codec].
func (Floor) Name() string { return matrix.NoCodec }

// Append implements [codec.Codec].
func (Floor) Append(dst []byte, v any) ([]byte, error) {
	if r, ok := v.(*ready); ok {
		return append(dst, r.json...), nil
	}
	return codec.Std().Append(dst, v)
}

// Unmarshal reads requests as quickly as any contender does, or this would be no floor.
func (Floor) Unmarshal(data []byte, v any) error { return direct.New().Unmarshal(data, v) }
