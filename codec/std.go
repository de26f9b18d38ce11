package codec

import (
	"encoding/json"

	"github.com/acp-bench/acp-bench/codec/internal/adapter"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// Std returns the codec of encoding/json. It is [Predictable].
func Std() Codec { return std{} }

type std struct{}

var stdEncoders = adapter.NewPool(func(out *adapter.Output) adapter.EncodeFunc {
	enc := json.NewEncoder(out)
	enc.SetEscapeHTML(false)
	return enc.Encode
})

func (std) Name() string                             { return "std" }
func (std) Append(dst []byte, v any) ([]byte, error) { return stdEncoders.Append(dst, v) }
func (std) Unmarshal(data []byte, v any) error       { return json.Unmarshal(data, v) }

// SafeDepth is the limit of Go 1.27. Earlier releases have none.
func (std) SafeDepth() int { return jsonscan.MaxDepth }
