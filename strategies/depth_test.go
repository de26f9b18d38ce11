package strategies_test

import (
	"encoding/json"
	"flag"
	"sort"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/peer"
)

var allDepths = flag.Bool("depths", false, "find the depth limit of every shape under every codec")

// nested returns a function that gives leaf wrapped n times.
func nested(leaf any, wrap func(any) any) func(n int) any {
	made := []any{leaf}
	return func(n int) any {
		for len(made) <= n {
			made = append(made, wrap(made[len(made)-1]))
		}
		return made[n]
	}
}

// Each check changes its verdict at the very depth at which the codec does.
func TestExactDepthLimits(t *testing.T) {
	const beyond = 10_200 // past every limit there is
	maps := nested(1, func(v any) any { return map[string]any{"a": v} })
	slices := nested(1, func(v any) any { return []any{v} })
	raw := func(n int) any { return json.RawMessage(strings.Repeat("[", n) + `"]\"["` + strings.Repeat("]", n)) }
	shapes := map[string]func(int) any{
		"maps":        maps,
		"slices":      slices,
		"pointers":    nested(1, func(v any) any { return &v }),
		"list":        nested((*node)(nil), func(v any) any { return &node{Next: v.(*node)} }),
		"tree":        nested(tree{}, func(v any) any { return tree{"a": {v.(tree)}} }),
		"closed leaf": nested([][][]int{{{1}}}, func(v any) any { return map[string]any{"a": v} }),
		"raw":         raw,
		"raw within":  func(n int) any { return []any{[]any{raw(n)}} },
		"_meta": func(n int) any {
			meta := map[string]any{"a": slices(n)}
			return &acp.ListSessionsResponse{Sessions: []acp.SessionInfo{{Meta: meta}, {Meta: meta}}}
		},
	}
	for name, shape := range shapes {
		for _, c := range allCodecs {
			if _, ok := c.(codec.Predictable); !ok {
				continue
			}
			t.Run(name+"/"+c.Name(), func(t *testing.T) {
				if slow := c.Name() == "goccy" || c.Name() == "direct"; slow && !*allDepths && name != "tree" && name != "raw within" {
					t.Skip("goccy's search for cycles is quadratic in depth; run with -depths")
				}
				refuses := func(n int) bool {
					_, err := c.Append(nil, shape(n))
					return err != nil
				}
				depths := []int{beyond}
				if refuses(beyond) {
					first := sort.Search(beyond, refuses)
					require.Greater(t, first, 1000, "%s under %s", name, c.Name())
					depths = []int{first - 1, first}
				}
				for _, n := range depths {
					want := refuses(n)
					for _, s := range allStrategies {
						out, err := s.Prepare(c, &peer.Response{Result: shape(n)})
						out.Discard()
						assert.Equal(t, want, err != nil, "%T under %s: %s at depth %d", s, c.Name(), name, n)
					}
				}
			})
		}
	}
}
