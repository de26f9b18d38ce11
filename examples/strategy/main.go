// A fifth strategy, from outside acp-bench: trust what cannot fail, and encode
// anything else once.
package main

import (
	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/sonic"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/subject"
)

type hybrid struct{}

func (hybrid) Prepare(c codec.Codec, r *peer.Response) (peer.Outgoing, error) {
	file, ok := r.Result.(*acp.ReadTextFileResponse)
	if ok && r.Error == nil && file != nil && file.Meta == nil {
		return r.Value(), nil // one string, which always has a JSON form
	}
	return r.Encode(c)
}

func main() {
	subject.Main(subject.Config{Name: "hybrid", Version: "1", Strategy: hybrid{}, Codec: sonic.New()})
}
