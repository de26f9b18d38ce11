package traffic

import (
	"bytes"
	"encoding/json"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/record"
)

func TestRecordOverTheLimitCostsOnlyItself(t *testing.T) {
	big := replies("_big", `"`+strings.Repeat("x", 5000)+`"`)
	text := newScanner(strings.NewReader(big.bare() + `{"all":` + array(strings.Repeat(sample.bare(), 9)) + "}"))
	text.limit = 4096
	var l ledger
	n := 0
	for range l.messages(text) {
		n++
	}
	assert.Equal(t, 1+9*len(sample), n)
	assert.Equal(t, []Skip{{"", TooLarge, 2, []Span{{2, 3}}}}, l.skips)
}

func decoded(t *testing.T, data []byte) (v any) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	require.NoError(t, d.Decode(&v))
	return v
}

// FuzzRead checks that any text can be read, that how it arrives makes no
// difference, that compacting keeps a value, and that nothing hides the
// messages on the lines after it.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{sample.bare(), sample.wrapped(), sample.zed(), sample.tee(client), `{"id":1,"result":"\ud83d\u0041\/"}`} {
		f.Add(seed, sample.tee(agent))
	}
	// Logs spliced from pieces of others, as crashes and shared pipes leave them.
	r, all := rand.New(rand.NewPCG(1, 1)), sample.bare()+sample.zed()+sample.wrapped()
	spliced := func() (text string) {
		for range 6 {
			from := r.IntN(len(all))
			text += all[from:min(len(all), from+r.IntN(300))]
		}
		return text
	}
	for range 100 {
		f.Add(spliced(), spliced())
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		read := func(r io.Reader) (all []message, l ledger) {
			for m := range l.messages(newScanner(r)) {
				require.True(t, json.Valid(m.body))
				all = append(all, *m)
			}
			return all, l
		}
		if json.Valid([]byte(a)) {
			require.Equal(t, decoded(t, []byte(a)), decoded(t, compact([]byte(a))))
		}
		all, l := read(strings.NewReader(a))
		trickled, l2 := read(iotest.OneByteReader(strings.NewReader(a)))
		require.Equal(t, all, trickled)
		require.Equal(t, l, l2)
		skipped := 0
		for _, s := range l.skips {
			skipped += s.Lines
		}
		require.LessOrEqual(t, skipped, 1+strings.Count(a, "\n"))

		want, _ := read(strings.NewReader(sample.bare()))
		got, _ := read(strings.NewReader(a + "\n" + sample.bare()))
		require.Equal(t, want, got[max(0, len(got)-len(want)):])

		// Pairing loses no reply and counts none twice.
		kept := newReservoir(1)
		tally := &tally{use: kept.offer, rows: map[rowKey]*row{}}
		log := func(text string) func(func(*message) bool) { return new(ledger).messages(scanBytes([]byte(text))) }
		survey(log(a))
		pairWithin(log(a), tally.add)
		pairAcross(log(a), log(b), tally.add)
		unaccounted := 0
		for _, text := range []string{a, a, b} {
			for m := range log(text) {
				if m.isReply() {
					unaccounted++
				}
			}
		}
		for _, m := range tally.summary().Methods {
			unaccounted -= m.Responses
		}
		require.Zero(t, unaccounted)

		if s := kept.sample(record.Traffic{}); s.Results != nil {
			sum := 0.0
			for _, w := range s.Traffic.Mix {
				sum += w.Share
			}
			require.InDelta(t, 1, sum, 1e-9)
		}
	})
}
