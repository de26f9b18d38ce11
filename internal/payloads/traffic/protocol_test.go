package traffic

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/record"
)

func TestSideTakesWhatItSent(t *testing.T) {
	// Only the log can tell whose these are, and the name of the last misleads.
	mine, yours := ask(agent, 7, "_editor/ask"), ask(client, 8, "_agent/tell")
	extensions := conversation{mine, yours, mine.gets(`[1]`), yours.gets(`[1,2,3]`), {from: agent, method: "session/ping", body: `{}`}}
	c := slices.Concat(sample, extensions)
	for form, texts := range map[string][]string{
		"wrapped": {c.wrapped()}, "zed": {c.zed()}, "tee": {c.tee(client), c.tee(agent)}, "reversed": {c.tee(agent), c.tee(client)},
	} {
		for _, side := range []Side{client, agent} {
			sum, err := Recording{save(t, texts...), side}.Summarize(t.Context(), nil)
			require.NoError(t, err)
			own := c.from(side)
			assert.Equal(t, own.truth(), sum.byMethod(), "%s, %s", form, side)
			var want [2]record.Volume
			for _, s := range own {
				if s.kind < result {
					want[s.kind].Add(1, int64(len(s.body)))
				}
			}
			assert.Equal(t, want, [2]record.Volume{sum.traffic.Notifications, sum.traffic.Requests}, "%s, %s", form, side)
			assert.Empty(t, sum.Warnings)
		}
	}

	sum, err := Recording{save(t, slices.Concat(sample, extensions[:4]).bare()), agent}.Summarize(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, sample.from(agent).truth(), sum.byMethod())
	assert.Equal(t, []string{"left out 4 messages that either side may have sent: " + whyUnplaced}, sum.Warnings)
}

func TestSideThatSentNothing(t *testing.T) {
	for want, c := range map[string]conversation{
		"is the agent's; use --side agent": {update},
		"cannot tell which messages":       replies("_ask", `1`),
	} {
		_, err := Recording{save(t, c.bare()), client}.Summarize(t.Context(), nil)
		assert.ErrorContains(t, err, want)
	}
}
