package limits

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/acp-bench/acp-bench/codec/sonic"
	"github.com/acp-bench/acp-bench/peer"
)

// Each burst is more than a side has room for.
func TestHealthyPeersRefuseNothing(t *testing.T) {
	heavy(t)
	for _, burst := range []struct {
		method        string
		calls, length int
	}{{"echo", 150, 1 << 20}, {"callback", 150, 1 << 20}, {"echo", 10_000, 0}, {"callback", 4000, 0}, {"callback", 10_000, 0}} {
		for i, name := range transports {
			t.Run(fmt.Sprintf("%s/%dx%d/%s", burst.method, burst.calls, burst.length, name), func(t *testing.T) {
				c := newSite(t, name, peer.Options{Handler: soakHandler, Strategy: strategies[i], Codec: sonic.New(), Logger: quiet}).lasting
				params := ticket{Length: burst.length, Text: strings.Repeat("x", burst.length)}
				ctx, cancel := context.WithTimeout(t.Context(), lostAfter)
				defer cancel()
				var callers errgroup.Group
				for n := range int64(2 * burst.calls) {
					callers.Go(func() error { return c.caller(n).Call(ctx, burst.method, params, nil) })
				}
				require.NoError(t, callers.Wait())
			})
		}
	}
}
