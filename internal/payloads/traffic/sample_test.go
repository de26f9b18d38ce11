package traffic

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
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
	s, err := Sample(t.Context(), save(t, texts...), seed)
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

	assert.Len(t, s.Payloads, maxPayloads)
	cells, byMethod, mean := map[matrix.Cell]bool{}, map[string]float64{}, 0.0
	for i, p := range s.Payloads {
		w := s.Traffic.Mix[i]
		assert.Equal(t, []any{w.Shape, w.Size, w.Method}, []any{p.Shape, matrix.Size(len(p.Payload.JSON)), p.Payload.Method})
		cells[matrix.Cell{Shape: p.Shape, Size: p.Size}] = true
		byMethod[w.Method] += w.Share
		mean += w.Share * float64(w.Size)
	}
	assert.Len(t, cells, maxPayloads)
	assert.InDelta(t, 1, byMethod["fs/write_text_file"]+byMethod["fs/read_text_file"]+byMethod["terminal/output"], 1e-9)
	assert.InDelta(t, 0.6, byMethod["fs/write_text_file"], 0.02)
	assert.InDelta(t, 0.3, byMethod["fs/read_text_file"], 0.05)
	assert.InEpsilon(t, total/2000, mean, 1e-6)

	recorded, err := json.Marshal(s.Traffic)
	require.NoError(t, err)
	assert.NotContains(t, string(recorded), "SECRET")
	assert.Equal(t, s, sampleOf(t, 1, c.tee(agent), c.tee(client)))
	assert.NotEqual(t, s.Payloads, sampleOf(t, 2, c.bare()).Payloads)
}

func TestSampleIsTimedUnchanged(t *testing.T) {
	s := sampleOf(t, 1, replies(
		"fs/read_text_file", `{ "content": "x" }`,
		"session/new", `{"sessionId":"s","models":"SECRET"}`,
		"terminal/output", `{"output":7}`,
		"_custom", `[1.5,9007199254740993,1e999]`,
	).bare())

	got := map[string]string{}
	for _, p := range s.Payloads {
		got[string(p.Payload.JSON)] = p.Payload.Method
		assert.True(t, survives(p.Payload))
	}
	assert.Equal(t, map[string]string{
		`{"content":"x"}`: "fs/read_text_file", `{"sessionId":"s","models":"SECRET"}`: "", `{"output":7}`: "", `[1.5,9007199254740993,1e999]`: "",
	}, got)
	warnings := strings.Join(s.Warnings, "\n")
	assert.Contains(t, warnings, "35-byte result of session/new untyped")
	assert.NotContains(t, warnings, "SECRET")
}

func TestSampleOfErrorsAlone(t *testing.T) {
	call := ask(client, 0, "initialize")
	_, err := Sample(t.Context(), save(t, conversation{call, call.fails()}.bare()), 1)
	assert.ErrorContains(t, err, "no result to time")
}

func TestShapeNames(t *testing.T) {
	names := make(shapeNames)
	for _, c := range [][2]string{
		{"fs/read_text_file", "recorded-fs.read_text_file"},
		{"FS/Read_Text_File", "recorded-fs.read_text_file.2"},
		{"fs/read_text_file", "recorded-fs.read_text_file"},
		{`../a b=c\d:`, "recorded-a-b-c-d"},
		{Unknown, "recorded-unknown"},
		{"日本", "recorded-method"},
		{strings.Repeat("a", 200), "recorded-" + strings.Repeat("a", 48)},
	} {
		assert.EqualValues(t, c[1], names.of(c[0]))
	}
}

func TestReservoirKeepsCommonExamplesWithinBudget(t *testing.T) {
	r, body := newReservoir(1), make([]byte, matrix.MaxSize+1)
	for _, method := range []string{"a", "b", "c", "common", "common"} {
		r.offer(method, body[:15<<20])
	}
	r.offer("a", body)
	var kept []string
	for _, b := range r.sorted() {
		if b.example != nil {
			kept = append(kept, b.method)
		}
	}
	assert.Equal(t, []string{"a", "common"}, kept)
	assert.Equal(t, 1, r.oversize)
}
