package peer_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

// A result with no JSON form is refused, and the next request is still answered.
func Example() {
	a, b := transport.Memory()
	server := peer.New(a, peer.Options{Handler: func(_ context.Context, req *peer.Request) (any, error) {
		var x float64
		if err := req.Decode(&x); err != nil {
			return nil, err
		}
		return math.Sqrt(x), nil
	}})
	defer server.Close()
	client := peer.New(b, peer.Options{})
	defer client.Close()

	for _, x := range []float64{-1, 9} {
		var root float64
		err := client.Call(context.Background(), "sqrt", x, &root)
		if refusal, ok := errors.AsType[*peer.Error](err); ok {
			fmt.Println(refusal.Code, refusal.Message)
			continue
		}
		fmt.Println(root, err)
	}
	// Output:
	// -32603 Internal error
	// 3 <nil>
}

func ExampleOptions_Respond() {
	opts := peer.Options{Stamp: &peer.Stamp{Key: "server", Value: "demo"}}
	err := opts.Respond(transport.Stream(nil, os.Stdout), peer.IntID(7), map[string]any{"ok": true}, nil)
	if err != nil {
		fmt.Println(err)
	}
	// Output: {"jsonrpc":"2.0","id":7,"result":{"_meta":{"server":"demo"},"ok":true}}
}
