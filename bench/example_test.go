package bench_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/acp-bench/acp-bench/bench"
)

// A Log is a result type of your own.
type Log struct {
	Lines []string `json:"lines"`
}

func newLog(size int, seed uint64) any {
	line := fmt.Sprintf("line-%016x ", seed)
	return &Log{Lines: strings.Fields(strings.Repeat(line, size/24))}
}

// A program of its own would call bench.Main(cfg), and take the command from its arguments.
func Example() {
	cfg := bench.Config{Shapes: []bench.Shape{{Name: "log", New: newLog}}}

	var shapes strings.Builder
	bench.Run(context.Background(), cfg, []string{"payloads"}, &shapes, os.Stderr)
	for line := range strings.Lines(shapes.String()) {
		if strings.HasPrefix(line, "log") {
			fmt.Println(strings.Fields(line))
		}
	}
	// Output: [log (untyped) your own type]
}
