package codec

import (
	"encoding/json"

	"github.com/acp-bench/acp-bench/codec/internal/adapter"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// Std returns the codec of encoding/json. It is [Predictable].
func Std() Codec { return std }

// The limit on depth is that of Go 1.27. Earlier releases have none.
var std = adapter.New("std", jsonscan.MaxDepth, json.Unmarshal, func(out *adapter.Output) adapter.EncodeFunc {
	enc := json.NewEncoder(out)
	enc.SetEscapeHTML(false)
	return enc.Encode
})
