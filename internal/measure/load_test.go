package measure_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/e2e/subjecttest"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
)

func brieflyStress(t *testing.T, fault subjecttest.Fault, path matrix.Path, shape matrix.Shape) (*driver.Process, error) {
	t.Helper()
	s, err := measure.Open(t.Context(), *subjecttest.Spec(fault), subjecttest.Task(t, path, shape, matrix.KB))
	require.NoError(t, err)
	defer s.Close()
	_, err = s.Stress(t.Context(), contract.Stress{Key: measure.Key, Concurrency: 4, Ns: int64(time.Millisecond)})
	return s.Process, err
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
			assert.Empty(t, s.Stderr(), "%s on %s", shape, path)
		}
	}
}
