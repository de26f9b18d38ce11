//go:build !race

package typed_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/typed"
)

// Under the race detector, a pool drops some of what it is given.
func TestTheWalkDoesNotAllocate(t *testing.T) {
	meta := map[string]any{"a": []any{1.5, "x", map[string]float64{"b": 1}, []struct{ V any }{{1}}, []time.Time{{}}}}
	r := &peer.Response{Result: &acp.ListSessionsResponse{Sessions: []acp.SessionInfo{{Meta: meta}, {}}}}
	assert.Zero(t, testing.AllocsPerRun(100, func() { _, _ = typed.Strategy{}.Prepare(codec.Std(), r) }))
}
