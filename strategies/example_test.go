package strategies_test

import (
	"fmt"

	"github.com/acp-bench/acp-bench/strategies"
)

func ExampleSources() {
	gate := strategies.Sources()[0]
	fmt.Println(gate.Strategy, "has", gate.Sites, "check site")
	// Output: gate has 1 check site
}
