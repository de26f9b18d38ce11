package subject_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/acp-bench/acp-bench/strategies/gate"
	"github.com/acp-bench/acp-bench/subject"
	"github.com/acp-bench/acp-bench/transport"
)

// A program of its own would call subject.Main(cfg).
func Example() {
	cfg := subject.Config{Name: "mine", Strategy: gate.Strategy{}}
	in := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"_bench/case","params":{"name":"result/plain"}}`)
	var out strings.Builder
	if err := subject.Serve(context.Background(), transport.Stream(in, &out), cfg); err != nil {
		log.Fatal(err)
	}
	fmt.Print(out.String())
	// Output: {"jsonrpc":"2.0","id":1,"result":{"ok":true}}
}
