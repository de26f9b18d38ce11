package persite_test

import (
	"fmt"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/persite"
)

func Example() {
	opts := peer.Options{Strategy: persite.Strategy{}, Codec: codec.Std()}

	result := &acp.ReadTextFileResponse{Content: "x", Meta: map[string]any{"done": make(chan int)}}
	_, err := opts.Strategy.Prepare(opts.Codec, &peer.Response{Result: result})
	fmt.Println(err)
	// Output: chan int has no JSON form
}
