package remote_test

import (
	"context"
	"fmt"
	"log"

	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport/remote"
)

func Example() {
	l, err := remote.Listen("127.0.0.1:0")
	if err != nil {
		log.Panic(err)
	}
	server := remote.NewServer(func(t peer.Transport) {
		peer.New(t, peer.Options{Handler: func(context.Context, *peer.Request) (any, error) {
			return map[string]int{"protocolVersion": 1}, nil
		}})
	})
	defer server.Close()
	go func() {
		if err := server.Serve(l); err != nil {
			log.Print(err)
		}
	}()

	ctx := context.Background()
	t, err := remote.DialHTTP(ctx, "http://"+l.Addr().String()+"/acp") // or DialWS
	if err != nil {
		log.Panic(err)
	}
	client := peer.New(t, peer.Options{})
	defer client.Close()

	var result map[string]int
	err = client.Call(ctx, "initialize", nil, &result)
	fmt.Println(result, err)
	// Output: map[protocolVersion:1] <nil>
}
