package traffic

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// improvise returns several connections, one after another. Both sides count
// ids from 0 in each, calls overlap and fail, and the last go unanswered.
func improvise(r *rand.Rand) conversation {
	results := map[Side][][2]string{
		client: {{"session/new", `{"sessionId":"s"}`}, {"session/prompt", `{"stopReason":"end_turn"}`}, {"session/list", `{"sessions":[]}`}},
		agent:  {{"fs/read_text_file", `{"content":""}`}, {"fs/write_text_file", `{}`}, {"terminal/kill", `null`}, {"_editor/ask", `[1]`}},
	}
	var c conversation
	for range 1 + r.IntN(3) {
		hello := ask(client, 0, "initialize")
		c = append(c, hello, hello.gets(`{"protocolVersion":1}`))
		ids := map[Side]int{client: 1}
		var due []sent
		for range 20 + r.IntN(40) {
			if i := r.IntN(len(due) + 2); i < len(due) {
				c, due = append(c, due[i]), slices.Delete(due, i, i+1)
				continue
			}
			from := []Side{client, agent}[r.IntN(2)]
			pick := results[from][r.IntN(len(results[from]))]
			call := ask(from, ids[from], pick[0])
			ids[from]++
			c, due = append(c, call), append(due, call.gets(pick[1]))
			if r.IntN(5) == 0 {
				due[len(due)-1] = call.fails()
			}
		}
		for _, reply := range due {
			// With no directions, nothing tells whose an error is if the other call is never answered.
			if reply.id != ids[-reply.from]-1 || reply.id < ids[reply.from] {
				c = append(c, reply)
			}
		}
	}
	return c
}

func TestCollidingAndRestartingIDs(t *testing.T) {
	for seed := range uint64(60) {
		c := improvise(rand.New(rand.NewPCG(seed, 0)))
		for form, texts := range map[string][]string{
			"bare":     {c.bare()},
			"wrapped":  {c.wrapped()},
			"tee":      {c.tee(client), c.tee(agent)},
			"reversed": {c.tee(agent), c.tee(client)},
		} {
			require.Equal(t, c.truth(), summaryOf(t, texts...).byMethod(), "%s, seed %d", form, seed)
		}
	}
}

func TestRequestLeftByAnEarlierConnection(t *testing.T) {
	mode := ask(client, 1, "session/set_mode")
	c := slices.Concat(sample[:2], conversation{ask(client, 1, "session/close"), ask(agent, 1, "terminal/kill")},
		sample[:2], conversation{mode, mode.fails()})
	assert.Equal(t, c.truth(), summaryOf(t, c.bare()).byMethod())
	assert.Equal(t, c.truth(), summaryOf(t, c.tee(client), c.tee(agent)).byMethod())
}

func TestReplyWithAnotherMethodsMemberKeepsItsRequest(t *testing.T) {
	load := ask(client, 1, "session/load")
	c := slices.Concat(sample[:2], conversation{load, load.gets(`{"sessionId":"s"}`)})
	for _, log := range []string{c.bare(), c.wrapped()} {
		summary := summaryOf(t, log)
		assert.Equal(t, c.truth(), summary.byMethod())
		assert.Empty(t, summary.Warnings)
	}
}

// Alone, the agent's file would pass for a whole conversation.
func TestDirectionThatAnswersItselfByChance(t *testing.T) {
	c := sample[2:6]
	assert.Equal(t, c.truth(), summaryOf(t, c.tee(agent), c.tee(client)).byMethod())
}

func TestClientThatDoesNotWaitForInitialize(t *testing.T) {
	assert.Empty(t, summaryOf(t, conversation{sample[0], sample[2], sample[1]}.bare()).Warnings)
}

func TestOneDirectionAlone(t *testing.T) {
	// Each file has a request and an error with the same id, which are unrelated.
	for from, want := range map[Side][]string{
		client: {"fs/read_text_file", Unknown},
		agent:  {Unknown, "session/prompt", "initialize"},
	} {
		sum := summaryOf(t, sample.tee(from))
		var got []string
		for _, m := range sum.Methods {
			got = append(got, m.Method)
		}
		assert.Equal(t, want, got)
		assert.Equal(t, 1, sum.byMethod()[Unknown].Errors)
		assert.Contains(t, sum.Warnings[0], "one direction only")
	}
}

func TestDirectionsCutAtDifferentPlaces(t *testing.T) {
	var c conversation
	for id := range 20 {
		prompt, write := ask(client, id, "session/prompt"), ask(agent, id, "fs/write_text_file")
		c = append(c, prompt, write, write.gets(`{}`), prompt.gets(`{"stopReason":"end_turn"}`))
	}
	for _, texts := range [][]string{{c[8:].tee(client), c[40:].tee(agent)}, {c[40:].tee(agent), c[8:].tee(client)}} {
		got := summaryOf(t, texts...).byMethod()
		assert.Equal(t, 10, got["fs/write_text_file"].Responses)
		assert.Equal(t, 8, got[Unknown].Responses)
	}
}

func TestSeveralPairsOfFiles(t *testing.T) {
	mode := ask(client, 1, "session/set_mode")
	other := slices.Concat(sample[:2], conversation{mode, mode.gets(`{}`)})
	dir := t.TempDir()
	for name, text := range map[string]string{
		"in-mon.log": sample.tee(client), "in-tue.log": other.tee(client),
		"out-mon.log": sample.tee(agent), "out-tue.log": other.tee(agent),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	sum, err := Recording{Files: []string{filepath.Join(dir, "out-tue.log"), dir}}.Summarize(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, slices.Concat(sample, other).truth(), sum.byMethod())
}

func TestUnansweredRequestsAreForgotten(t *testing.T) {
	var waiting pending
	for i := range 3 * maxPending {
		waiting.add(&message{kind: request, id: string(rune(0x10000 + i))})
		waiting.add(&message{kind: request, id: "same"})
	}
	assert.LessOrEqual(t, len(waiting.byID), 2*maxPending)
	assert.Len(t, waiting.byID["same"], maxPerID)
}
