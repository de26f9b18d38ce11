package conformance_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"

	"github.com/acp-bench/acp-bench/conformance"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/gate"
	"github.com/acp-bench/acp-bench/transport"
)

func ExampleCheck() {
	subject := conformance.Subject{Name: "mine", Command: []string{"python3", "subject.py"}, Outside: true}
	findings, err := conformance.Check(context.Background(), subject, "stdio")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range findings {
		if f.Required && f.Status == conformance.Fail {
			fmt.Printf("%s: %s\n%s\n", f.Case, f.Why, f.Detail)
		}
	}
}

func ExampleHandler() {
	near, far := transport.Memory()
	opts := peer.Options{Strategy: gate.Strategy{}, Logger: slog.New(slog.DiscardHandler)}
	opts.Handler = conformance.Handler(opts)
	defer peer.New(far, opts).Close()
	client := peer.New(near, peer.Options{})
	defer client.Close()

	fmt.Println(client.Call(context.Background(), "_bench/case", map[string]string{"name": "handler/panic"}, nil))
	// Output: JSON-RPC error -32603: Internal error: the handler panicked: boom
}
