// Package jsonv2 is the codec of encoding/json/v2, which came with Go 1.27.
//
// It gives each value the JSON that encoding/json gives it, so that a peer can
// change codec without changing its protocol: a nil slice is still null, and
// omitempty keeps its meaning. It drops what only costs time: sorted map keys,
// a copy of the output, and a first pass over the input.
package jsonv2

import (
	"bytes"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/internal/adapter"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// New returns the codec. It is [codec.Predictable]. It writes the entries of a
// map in no set order. Unless it is [Available], each use of it fails.
func New() codec.Codec { return jsonv2 }

var jsonv2 = adapter.New("jsonv2", jsonscan.MaxDepth, unmarshal, func(out *adapter.Output) adapter.EncodeFunc {
	var buf bytes.Buffer
	return func(v any) (err error) {
		if cap(out.Bytes) == 0 { // one copy from the library's pool is quicker than growing from nothing
			out.Bytes, err = marshal(v)
			return err
		}
		// The library knows a bytes.Buffer by its type, and encodes straight into it.
		buf = *bytes.NewBuffer(out.Bytes)
		err = marshalWrite(&buf, v)
		out.Bytes, buf = buf.Bytes(), bytes.Buffer{}
		return err
	}
})
