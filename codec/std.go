package codec

import (
	"encoding/json"
	"sync"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// Std returns the codec of encoding/json. It is [Predictable].
func Std() Codec { return std{} }

type std struct{}

var stdStreams = sync.Pool{New: func() any {
	s := new(stream)
	enc := json.NewEncoder(s)
	enc.SetEscapeHTML(false)
	s.encode = enc.Encode
	return s
}}

func (std) Name() string                             { return "std" }
func (std) Append(dst []byte, v any) ([]byte, error) { return appendFrom(&stdStreams, dst, v) }
func (std) Unmarshal(data []byte, v any) error       { return json.Unmarshal(data, v) }

// SafeDepth is the limit of Go 1.27. Earlier releases have none.
func (std) SafeDepth() int { return jsonscan.MaxDepth }
