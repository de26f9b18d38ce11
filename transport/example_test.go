package transport_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

func ExampleStream() {
	input := strings.NewReader(`{"jsonrpc":"2.0","id":"a","method":"hello"}`)
	conn := peer.New(transport.Stream(input, os.Stdout), peer.Options{
		Handler: func(_ context.Context, req *peer.Request) (any, error) { return req.Method + " yourself", nil },
	})
	if err := conn.Wait(); err != nil {
		fmt.Println(err)
	}
	// Output: {"jsonrpc":"2.0","id":"a","result":"hello yourself"}
}

func ExampleDispatcher() {
	d := transport.Dispatcher{Identity: "demo 1.0", Key: "server"}
	var result map[string]any
	err := d.Call(context.Background(), "ping", nil, &result)
	fmt.Println(result, err)
	// Output: map[_meta:map[server:demo 1.0]] <nil>
}
