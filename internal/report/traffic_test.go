package report

import (
	"encoding/json"
	"html"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/report/runtest"
)

// trafficRun has so many replies and notifications of 1,000 bytes. Under std each
// takes 1µs, or 2µs for a reply under gate; under direct, a quarter of that.
func trafficRun(path matrix.Path, rounds, replies, notifications int) *record.Run {
	t := new(record.Traffic)
	var cells []matrix.Cell
	add := func(path matrix.Path, shape matrix.Shape, n int, v *record.Volume) []record.Weight {
		if v.Add(n, int64(1000*n)); n == 0 {
			return nil
		}
		if path != "" {
			cells = append(cells, matrix.Cell{Path: path, Shape: shape, Size: 1000})
		}
		return []record.Weight{{Shape: shape, Size: 1000, Share: 1, Bytes: v.Bytes, Messages: float64(n)}}
	}
	const update = "recorded-notification-session.update"
	t.Mix = add(path, "recorded-session.new", replies, &t.Replies)
	t.Calls = add(map[matrix.Path]matrix.Path{matrix.Encode: path}[path], update, notifications, &t.Notifications)
	run := runtest.Run(rounds, cells, slices.Concat(
		runtest.Under("std", "gate", "single", matrix.Unchecked), runtest.Under("direct", "gate", "single", matrix.Unchecked),
	), func(cell matrix.Cell, c matrix.Contender) float64 {
		if cell.Shape == update && !c.IsReference() {
			return 0
		}
		return map[string]float64{"std": 1000, "direct": 250}[c.Codec] * map[bool]float64{true: 2, false: 1}[c.Strategy == "gate"]
	})
	run.Traffic = t
	return run
}

type trafficJSON struct {
	Headline headline
	Traffic  []string
	Warnings []string
	Coverage map[string]int64
	Brief    struct {
		Whole struct {
			Strategy struct{ Change struct{ Delta float64 } }
			Codecs   []struct{ Change struct{ Delta float64 } }
		} `json:"whole_traffic"`
	}
}

func trafficReport(t *testing.T, run *record.Run, opts Options) (r trafficJSON) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(rendered(t, "json", run, opts)), &r))
	return r
}

const hardlyMatters = "it hardly matters: take the simplest that passes"

func TestWorthIsOverTheWholeTraffic(t *testing.T) {
	for _, replies := range []int64{1, 4, 8, 50, 100} {
		r := trafficReport(t, trafficRun(matrix.Encode, 10, int(replies), 100-int(replies)), Options{})
		assert.Equal(t, map[string]int64{"bytes": 100_000, "timed_bytes": 100_000, "reply_bytes": 1000 * replies}, r.Coverage)
		assert.InEpsilon(t, -float64(replies)/float64(100+replies), r.Brief.Whole.Strategy.Change.Delta, 0.15)
		assert.InDelta(t, -0.75, r.Brief.Whole.Codecs[0].Change.Delta, 0.01)
		assert.Equal(t, replies < 5, strings.Contains(r.Headline.Text, hardlyMatters), r.Headline.Text)
		assert.Len(t, r.Headline.Winners, map[bool]int{true: 2, false: 1}[replies < 5])
		assert.Contains(t, r.Headline.Text, "The fastest codec, direct, saves 75% of the time spent encoding")
	}
}

func TestEveryFormatLeadsWithTheTraffic(t *testing.T) {
	run := trafficRun(matrix.Encode, 10, 1, 99)
	words := trafficReport(t, run, Options{})
	require.Len(t, words.Traffic, 3)
	assert.Contains(t, words.Traffic[0], "replies are 1.0% of the bytes, notifications 99.0% and requests 0.0%")
	for _, format := range []string{"text", "markdown", "html"} {
		out := strings.Join(strings.Fields(html.UnescapeString(rendered(t, format, run, Options{}))), " ")
		assert.Contains(t, out, hardlyMatters, format)
		top, _, _ := strings.Cut(out, "a reply takes")
		for _, sentence := range words.Traffic {
			assert.Contains(t, top, sentence, format)
		}
	}
}

func TestTrafficThatWasNotAllTimed(t *testing.T) {
	r := trafficReport(t, trafficRun(matrix.Stdio, 10, 1, 99), Options{})
	assert.EqualValues(t, 1000, r.Coverage["timed_bytes"])
	assert.Contains(t, r.Headline.Text, "replies alone, which are 1.0% of this traffic's bytes")

	withErrors := trafficRun(matrix.Encode, 10, 1, 99)
	withErrors.Traffic.Replies.Add(10, 25_000)
	r = trafficReport(t, withErrors, Options{})
	assert.Contains(t, r.Headline.Text, "stands for only 80.0%")
	assert.NotContains(t, r.Headline.Text, hardlyMatters)

	old := trafficRun(matrix.Encode, 10, 1, 0)
	old.Traffic = &record.Traffic{Mix: []record.Weight{{Shape: "recorded-session.new", Size: 1000, Share: 1}}}
	r = trafficReport(t, old, Options{})
	assert.Nil(t, r.Coverage)
	assert.Contains(t, r.Traffic[0], "timed only the replies")
	assert.Contains(t, r.Headline.Text, "use single")
}

func TestTrafficWithoutReplies(t *testing.T) {
	run := trafficRun(matrix.Encode, 10, 0, 100)
	r := trafficReport(t, run, Options{})
	assert.Contains(t, r.Headline.Text, hardlyMatters)
	assert.Empty(t, r.Headline.Winners, "a reference is never recommended")
	assert.InDelta(t, 3, trafficReport(t, run, Options{Codec: "direct"}).Brief.Whole.Codecs[0].Change.Delta, 0.1)
	saved(t, run)
	detailed(t, run)
}

func TestTrafficVerdictYieldsToAMixAndSurvivesOneRound(t *testing.T) {
	run := trafficRun(matrix.Encode, 10, 1, 99)
	assert.Contains(t, trafficReport(t, run, Options{Mix: advice.Mix{{Size: 1000, Weight: 1}}}).Headline.Text, "use single")
	assert.Contains(t, trafficReport(t, trafficRun(matrix.Encode, 1, 1, 99), Options{}).Headline.Text, hardlyMatters)
}

func TestThinTrafficWarnsByItsBytes(t *testing.T) {
	run := trafficRun(matrix.Encode, 10, 1, 99)
	run.Method.Repeated = []matrix.Cell{run.Series[0].Cell}
	assert.Empty(t, trafficReport(t, run, Options{}).Warnings)
	run.Method.Repeated = []matrix.Cell{run.Series[len(run.Series)-1].Cell}
	assert.Contains(t, trafficReport(t, run, Options{}).Warnings[0], "Too few distinct payloads for 99% of the timed traffic")
}
