package suite

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/acp-bench/acp-bench/internal/driver"
)

func TestSubjectsShareTheLargeRequest(t *testing.T) {
	send := func(program *driver.Program) []byte {
		return newMatcher(false, program, nil).enter(new(testCase), large()[2])[0]
	}
	first, second := send(nil), send(nil)
	assert.Greater(t, len(first), 12<<20)
	assert.Same(t, &first[0], &second[0])
	assert.Contains(t, string(send(&driver.Program{Ping: "ping"})[:100]), `"method":"ping"`)
}

func TestProseOftenHasACharacterToSplit(t *testing.T) {
	text := appendProse(nil, 70<<10)
	inside := len(text) - utf8.RuneCount(text)
	assert.Greater(t, float64(inside)/float64(len(text)), 0.06)
}
