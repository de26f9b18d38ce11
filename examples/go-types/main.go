// acp-bench, timing results that are held in coder/acp-go-sdk's types.
package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/coder/acp-go-sdk"

	"github.com/acp-bench/acp-bench/bench"
)

func sessions(size int, seed uint64) any {
	random := rand.New(rand.NewPCG(seed, 0))
	list := new(acp.ListSessionsResponse)
	for range size / 100 {
		list.Sessions = append(list.Sessions, acp.SessionInfo{
			SessionId: acp.SessionId(fmt.Sprintf("sess_%x", random.Uint64())),
			Cwd:       fmt.Sprintf("/home/user/project-%d", random.IntN(1000)),
			Title:     new(fmt.Sprintf("Look into issue %d", random.IntN(100_000))),
		})
	}
	return list
}

func main() {
	bench.Main(bench.Config{Shapes: []bench.Shape{{Name: "sessions", New: sessions}}})
}
