package codec

import (
	"sync"

	gojson "github.com/goccy/go-json"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// Goccy returns the codec of github.com/goccy/go-json. It is [Predictable].
// It writes the members of an object in no set order.
func Goccy() Codec { return goccy{} }

type goccy struct{}

var goccyStreams = sync.Pool{New: func() any {
	s := new(stream)
	enc := gojson.NewEncoder(s)
	enc.SetEscapeHTML(false)
	options := []gojson.EncodeOptionFunc{gojson.UnorderedMap(), gojson.OptimizeFieldOrder()}
	s.encode = goccyDefect.guard(func(v any) error { return enc.EncodeWithOption(v, options...) })
	return s
}}

func (goccy) Name() string                             { return "goccy" }
func (goccy) Append(dst []byte, v any) ([]byte, error) { return appendFrom(&goccyStreams, dst, v) }
func (goccy) Unmarshal(data []byte, v any) error       { return gojson.Unmarshal(data, v) }
func (goccy) SafeDepth() int                           { return jsonscan.MaxDepth }
