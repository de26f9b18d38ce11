package stress

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/contract"
)

// barrier returns a request that waits until n have been made.
func barrier(n int64) Request {
	var made atomic.Int64
	open := make(chan struct{})
	return func() error {
		if made.Add(1) == n {
			close(open)
		}
		<-open
		return nil
	}
}

// No reply comes until the last request is out, so only a schedule that does not
// wait can finish; and a request due at the middle has then waited half of it.
func TestAStallShowsInEveryRequestMadeDuringIt(t *testing.T) {
	got, err := Run(t.Context(), contract.Stress{Concurrency: 1, Rate: 1000, Ns: int64(100 * time.Millisecond)}, barrier(100), nil)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, got.P50Ns, float64(49*time.Millisecond))
	assert.GreaterOrEqual(t, got.P99Ns, float64(98*time.Millisecond))
}

func TestConcurrencyIsReachedAndNotPassed(t *testing.T) {
	var mu sync.Mutex
	inFlight, most, wait := 0, 0, barrier(8)
	change := func(by int) { mu.Lock(); inFlight += by; most = max(most, inFlight); mu.Unlock() }
	got, err := Run(t.Context(), contract.Stress{Concurrency: 8, Ns: int64(10 * time.Millisecond)}, func() error {
		change(1)
		defer change(-1)
		return wait()
	}, nil)
	require.NoError(t, err)
	assert.Equal(t, 8, most)
	assert.Positive(t, got.PerSecond)
}

func TestAFailedRequestFailsTheRun(t *testing.T) {
	boom := errors.New("boom")
	fail, pass := func() error { return boom }, func() error { return nil }
	_, err := Run(t.Context(), contract.Stress{Concurrency: 2, Ns: int64(time.Hour)}, fail, nil)
	require.ErrorIs(t, err, boom)
	_, err = Run(t.Context(), contract.Stress{Concurrency: 2, Rate: 1000, Behind: "large", Ns: int64(time.Millisecond)}, pass, fail)
	require.ErrorIs(t, err, boom)
}
