package typed_test

import (
	"fmt"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/typed"
)

func Example() {
	opts := peer.Options{Strategy: typed.Strategy{}, Codec: codec.Std()}

	result := &acp.ListSessionsResponse{Sessions: []acp.SessionInfo{{}, {Meta: map[string]any{"done": make(chan int)}}}}
	_, err := opts.Strategy.Prepare(opts.Codec, &peer.Response{Result: result})
	fmt.Println(err)
	// Output: at .sessions[1]._meta.done: chan int has no JSON form
}

func ExampleCheck() {
	fmt.Println(typed.Check(map[string]any{"sizes": []float64{1, 2}}))
	fmt.Println(typed.Check(map[string]any{"sizes": []any{1, make(chan int)}}))
	// Output:
	// <nil>
	// at .sizes[1]: chan int has no JSON form
}

func ExampleSeal() {
	meta := map[string]any{"n": 1}
	sealed, _ := typed.Seal(codec.Std(), acp.ReadTextFileResponse{Content: "x", Meta: meta})
	meta["n"] = make(chan int) // too late to matter

	data, _ := codec.Std().Append(nil, sealed)
	fmt.Println(string(data))
	// Output: {"content":"x","_meta":{"n":1}}
}
