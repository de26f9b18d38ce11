package traffic

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

// replies returns a conversation from pairs of a method and its result.
func replies(pairs ...string) (c conversation) {
	for i := 0; i < len(pairs); i += 2 {
		call := ask(agent, i, pairs[i])
		c = append(c, call, call.gets(pairs[i+1]))
	}
	return c
}

func sampleOf(t *testing.T, seed uint64, texts ...string) *Sampled {
	t.Helper()
	s, err := Recording{Files: save(t, texts...)}.Sample(t.Context(), seed)
	require.NoError(t, err)
	return s
}

func TestSampleStandsForCountAndBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var pairs []string
	total := 0.0
	for i := range 2000 {
		method, body := "fs/write_text_file", `{}`
		switch text := strings.Repeat("SECRET", int(math.Exp(4+2*r.NormFloat64()))); {
		case i%10 < 3:
			method, body = "fs/read_text_file", fmt.Sprintf(`{"content":"%d%s"}`, i, text)
		case i%10 < 4:
			method, body = "terminal/output", fmt.Sprintf(`{"output":%q,"truncated":false}`, text)
		}
		pairs, total = append(pairs, method, body), total+float64(len(body))
	}
	c := replies(pairs...)
	s := sampleOf(t, 1, c.bare())

	assert.Len(t, s.Results, maxResultCells)
	cells, byMethod, mean := map[matrix.Cell]bool{}, map[string]float64{}, 0.0
	for i, p := range s.Results {
		w := s.Traffic.Mix[i]
		assert.Equal(t, []any{w.Shape, w.Size, w.Method, w.Distinct}, []any{p.Shape, p.Size, p.Payloads[0].Method, len(p.Payloads)})
		cells[matrix.Cell{Shape: p.Shape, Size: p.Size}] = true
		byMethod[w.Method] += w.Share
		mean += w.Share * float64(w.Size)
	}
	assert.Len(t, cells, maxResultCells)
	assert.InDelta(t, 1, byMethod["fs/write_text_file"]+byMethod["fs/read_text_file"]+byMethod["terminal/output"], 1e-9)
	assert.InDelta(t, 0.6, byMethod["fs/write_text_file"], 0.05)
	assert.InDelta(t, 0.3, byMethod["fs/read_text_file"], 0.05)
	assert.InEpsilon(t, total/2000, mean, 0.1)
	assert.Greater(t, float64(stoodFor(s.Traffic.Mix)), 0.95*total)

	recorded, err := json.Marshal(s.Traffic)
	require.NoError(t, err)
	assert.NotContains(t, string(recorded), "SECRET")
	assert.Equal(t, s, sampleOf(t, 1, c.tee(agent), c.tee(client)))
	assert.NotEqual(t, s.Results, sampleOf(t, 2, c.bare()).Results)
}

func stoodFor(weights []record.Weight) (bytes int64) {
	for _, w := range weights {
		bytes += w.Bytes
	}
	return bytes
}

// files returns the results of reading n distinct files of about size bytes, each twice.
func files(name string, n, size int) conversation {
	var pairs []string
	for i := range 2 * n {
		pairs = append(pairs, "fs/read_text_file", fmt.Sprintf(`{"content":"%s%03d%s"}`, name, i/2, strings.Repeat("x", size-17-len(name))))
	}
	return replies(pairs...)
}

func TestCellHoldsDistinctPayloadsUpToItsLimits(t *testing.T) {
	for _, c := range []struct{ distinct, size, want int }{
		{1, 100, 1}, {5, 100, 5}, {300, 100, 256}, {20, 100 << 10, 10}, {3, 1<<20 + 1, 2},
	} {
		s := sampleOf(t, 1, files("", c.distinct, c.size).bare())
		require.Len(t, s.Results, 1)
		cell := s.Results[0]
		assert.Len(t, cell.Payloads, c.want)
		distinct := map[string]bool{}
		for _, p := range cell.Payloads {
			distinct[string(p.JSON)] = true
		}
		assert.Len(t, distinct, c.want)
		assert.EqualValues(t, c.size, cell.Size)
		assert.InDelta(t, 2*c.distinct, s.Traffic.Mix[0].Messages, 1e-6)
	}
}

func TestSampleDrawsOnEveryFile(t *testing.T) {
	for name, size := range map[string]func(i int) int{"alike": func(int) int { return 100 }, "unlike": func(i int) int { return 100 << i }} {
		var logs []string
		for i := range 7 {
			logs = append(logs, files(fmt.Sprint("log", i), 100, size(i)).bare())
		}
		s := sampleOf(t, 1, logs...)
		drawn := map[string]int{}
		for _, cell := range s.Results {
			for _, p := range cell.Payloads {
				drawn[string(p.JSON[12:16])]++
			}
		}
		assert.Len(t, drawn, 7, name)
		for _, n := range drawn {
			assert.Greater(t, n, 20, name)
		}
		slices.Reverse(logs)
		assert.Equal(t, s, sampleOf(t, 1, logs...), name)
	}
}

func TestSampleIsTimedUnchanged(t *testing.T) {
	s := sampleOf(t, 1, replies(
		"fs/read_text_file", `{ "content": "x" }`,
		"session/new", `{"sessionId":"s","models":"SECRET"}`,
		"terminal/output", `{"output":7}`,
		"_custom", `[1.5,9007199254740993,1e999]`,
	).bare())

	got := map[string]string{}
	for _, cell := range s.Results {
		got[string(cell.Payloads[0].JSON)] = cell.Payloads[0].Method
	}
	assert.Equal(t, map[string]string{
		`{"content":"x"}`: "fs/read_text_file", `{"sessionId":"s","models":"SECRET"}`: "", `{"output":7}`: "", `[1.5,9007199254740993,1e999]`: "",
	}, got)
	warnings := strings.Join(s.Warnings, "\n")
	assert.Contains(t, warnings, "results of session/new untyped")
	assert.NotContains(t, warnings, "SECRET")
}

func TestResultsHeldInTwoWaysAreTwoCells(t *testing.T) {
	typed, extended := replies("session/new", `{"sessionId":"abcdefg"}`), replies("session/new", `{"sessionId":"a","x":1}`)
	s := sampleOf(t, 1, slices.Concat(typed, typed, extended, typed).bare())
	assert.Equal(t, []record.Weight{
		{Shape: "recorded-session.new", Size: 23, Method: "session/new", Share: 0.75, Bytes: 69, Messages: 3, Distinct: 1},
		{Shape: "recorded-session.new-untyped", Size: 23, Method: "session/new", Share: 0.25, Untyped: true, Bytes: 23, Messages: 1, Distinct: 1},
	}, s.Traffic.Mix)
}

func TestCallsStandForNearlyAllOfTheirBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var c conversation
	for i := range 3000 {
		text := strings.Repeat("x", int(math.Exp(4+2*r.NormFloat64())))
		call := sent{from: agent, method: "session/update"}
		call.body = fmt.Sprintf(`{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%q}}}`, text)
		switch i % 10 {
		case 0, 1:
			call.method = fmt.Sprint("_SECRET/", i)
		case 2:
			call.body = fmt.Sprintf(`{"SECRET":%q}`, text)
		case 3:
			call = sent{agent, request, i, "fs/write_text_file", fmt.Sprintf(`{"sessionId":"s","path":"/a","content":%q}`, text)}
		}
		c = append(c, call)
	}
	s := sampleOf(t, 1, c.bare())
	assert.Empty(t, s.Results)
	assert.Len(t, s.Calls, maxCallCells)
	assert.Greater(t, float64(stoodFor(s.Traffic.Calls)), 0.95*float64(s.Traffic.Total().Bytes))
	assert.NotContains(t, fmt.Sprintf("%+v", s.Traffic), "SECRET")

	types := map[matrix.Shape]string{}
	for _, cell := range s.Calls {
		value, err := cell.Payloads[0].Value()
		require.NoError(t, err)
		types[cell.Shape] = fmt.Sprintf("%s %T", cell.Payloads[0].Form, value)
	}
	assert.Equal(t, map[matrix.Shape]string{
		"recorded-notification-other":                  "notification map[string]interface {}",
		"recorded-notification-session.update":         "notification *acp.SessionNotification",
		"recorded-notification-session.update-untyped": "notification map[string]interface {}",
		"recorded-request-fs.write_text_file":          "request *acp.WriteTextFileRequest",
	}, types)
}

func TestSampleOfErrorsAlone(t *testing.T) {
	call := ask(client, 0, "initialize")
	_, err := Recording{Files: save(t, conversation{call, call.fails()}.bare()), Side: agent}.Sample(t.Context(), 1)
	assert.ErrorContains(t, err, "nothing to time")
}

func TestOnlyACPsMethodsAreNamed(t *testing.T) {
	s := sampleOf(t, 1, replies("_SECRET/a", `[1]`, "../SECRET b", `[2]`, "fs/read_text_file", `{"content":""}`).bare())
	require.Len(t, s.Results, 2)
	assert.Equal(t, []matrix.Shape{"recorded-other", "recorded-fs.read_text_file"}, []matrix.Shape{s.Results[0].Shape, s.Results[1].Shape})
	assert.NotContains(t, fmt.Sprintf("%+v", *s), "SECRET")
}

func TestReservoirKeepsCommonExamplesWithinBudget(t *testing.T) {
	r, body := newReservoir(1), make([]byte, matrix.MaxSize+1)
	methods := []string{"initialize", "logout", "logout", "session/list", "session/load", "session/new", "terminal/output", "terminal/output"}
	for i, method := range methods {
		r.offer(&message{kind: result, method: method, body: body[:15<<20], hash: [32]byte{byte(i)}})
		require.LessOrEqual(t, r.held, budget)
	}
	r.offer(&message{kind: result, method: "logout", body: body})
	var kept []string
	for _, b := range r.bins {
		if b.held > 0 {
			kept = append(kept, b.method)
		}
	}
	assert.Len(t, kept, 4)
	assert.Contains(t, kept, "logout")
	assert.Equal(t, 1, r.oversize)
}
