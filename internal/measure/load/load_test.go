package load

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/e2e/subjecttest"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
)

func TestMain(m *testing.M) {
	subjecttest.ServeIfAsked()
	os.Exit(m.Run())
}

func brieflyStress(t *testing.T, fault subjecttest.Fault, path matrix.Path, shape matrix.Shape) (*Session, error) {
	t.Helper()
	s, err := Open(t.Context(), subjecttest.Spec(fault), subjecttest.Task(t, path, shape, matrix.KB))
	require.NoError(t, err)
	defer s.Close()
	_, err = s.Stress(t.Context(), contract.Stress{Key: timing.Key, Concurrency: 4, Ns: int64(time.Millisecond)})
	return s, err
}

func TestAFailureIsNotCountedAsAReply(t *testing.T) {
	for _, path := range matrix.Paths {
		_, err := brieflyStress(t, subjecttest.TurnsAway, path, matrix.List)
		assert.ErrorContains(t, err, "wrong reply", path)
	}
}

func TestErrorsThatAreDueAreRepliesAndGoUnlogged(t *testing.T) {
	for _, path := range []matrix.Path{matrix.Encode, matrix.Memory, matrix.Stdio} {
		for _, shape := range []matrix.Shape{matrix.Error, matrix.FailLate} {
			s, err := brieflyStress(t, "", path, shape)
			require.NoError(t, err, "%s on %s", shape, path)
			assert.Empty(t, s.Process.Stderr(), "%s on %s", shape, path)
		}
	}
}

// With fewer, p99 would be the slowest reply of all.
func TestSchedulesHoldAHundredRequests(t *testing.T) {
	for _, rate := range []float64{50, 77, behindRate, 133, maxRate} {
		assert.GreaterOrEqual(t, int(scheduleTime(rate).Seconds()*rate), 100, rate)
	}
}
