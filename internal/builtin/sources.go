package builtin

import "github.com/acp-bench/acp-bench/internal/record"

// Sources returns the size of each strategy's code: what a design costs to keep,
// beside what it costs to run. A test holds the counts to the code.
func Sources() []record.Source {
	return []record.Source{
		{Strategy: "gate", Lines: 11, Sites: 1},
		{Strategy: "persite", Lines: 278, Sites: 49},
		{Strategy: "single", Lines: 9, Sites: 1},
		{Strategy: "typed", Lines: 810, Sites: 4},
	}
}
