package report

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/report/advice"
)

func reportOf(t *testing.T, run *record.Run, opts Options) *report {
	t.Helper()
	r, err := newReport(run, opts)
	require.NoError(t, err)
	return r
}

func TestWorthIsOverTheWholeTraffic(t *testing.T) {
	for _, replies := range []int64{1, 4, 8, 50, 100} {
		r := reportOf(t, trafficRun(int(replies), 100-int(replies), matrix.Encode), Options{})
		assert.Equal(t, &advice.Coverage{Bytes: 100_000, TimedBytes: 100_000, ReplyBytes: 1000 * replies}, r.Coverage)
		assert.InEpsilon(t, -float64(replies)/float64(100+replies), r.Whole.Strategy.Change.Delta, 0.15)
		assert.InDelta(t, -0.75, r.Whole.Codecs[0].Change.Delta, 0.01)
		assert.Equal(t, replies < 5, r.hardlyMatters(r.Picks))
		assert.Len(t, r.headline(r.Picks...).Winners, map[bool]int{true: 2, false: 1}[replies < 5])
	}
}

func TestWholeTrafficSpeaksOnlyForEncode(t *testing.T) {
	r := reportOf(t, trafficRun(1, 99, matrix.Encode, matrix.Wrap), Options{})
	assert.Len(t, r.headline(r.Picks[0]).Winners, 2, "any will do")
	assert.Len(t, r.headline(r.Picks[1]).Winners, 1)
	assert.Nil(t, r.wholeFor(r.Picks[1:]))

	r = reportOf(t, r.run, Options{Mix: advice.Mix{{Size: 1000, Weight: 1}}})
	assert.False(t, r.hardlyMatters(r.Picks), "a mix asks about other replies")
}

func TestWhatWasNotTimedMayMatter(t *testing.T) {
	withErrors := trafficRun(1, 99, matrix.Encode)
	withErrors.Traffic.Replies.Add(10, 25_000)
	r := reportOf(t, withErrors, Options{})
	assert.Equal(t, 0.8, r.Coverage.Timed())
	assert.False(t, r.Whole.HardlyMatters)

	uncounted := trafficRun(1, 0, matrix.Encode)
	uncounted.Traffic = &record.Traffic{Mix: []record.Weight{{Shape: "recorded-session.new", Size: 1000, Share: 1}}}
	r = reportOf(t, uncounted, Options{})
	assert.Nil(t, r.Whole)
	assert.Equal(t, "single", r.Picks[0].Use.Strategy)
}

func TestTrafficWithoutReplies(t *testing.T) {
	r := reportOf(t, trafficRun(0, 100, matrix.Encode), Options{Codec: "direct"})
	assert.Empty(t, r.headline().Winners, "a reference is never recommended")
	assert.InDelta(t, 3, r.Whole.Codecs[0].Change.Delta, 0.1)
}

func TestThinTrafficWarnsByItsBytes(t *testing.T) {
	run := trafficRun(1, 99, matrix.Encode)
	run.Method.Repeated = []matrix.Cell{run.Series[0].Cell}
	assert.Empty(t, reportOf(t, run, Options{}).notices(1))
	run.Method.Repeated = []matrix.Cell{run.Series[len(run.Series)-1].Cell}
	assert.Len(t, reportOf(t, run, Options{}).notices(1), 1)
}
