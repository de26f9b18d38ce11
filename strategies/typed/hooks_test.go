package typed_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/goccy"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/typed"
)

func TestATimeIsJudgedAsItsHookWould(t *testing.T) {
	const day = 24 * 60 * 60
	for _, year := range []int{-1, 0, 2026, 9999, 10000} {
		for _, offset := range []int{-day, 1 - day, 0, day - 1, day} {
			at := time.Date(year, 1, 1, 0, 0, 0, 0, time.FixedZone("", offset))
			_, err := json.Marshal(at)
			for _, v := range []any{at, &at, []time.Time{at}, []*time.Time{nil, &at}} {
				assert.Equal(t, err == nil, typed.Check(v) == nil, "%T: %v", v, at)
			}
		}
	}
}

// A guarded value's fields are for its hook alone to read, as if it had a lock.
type guarded struct{ Inside any }

func (*guarded) MarshalJSON() ([]byte, error) { return []byte("1"), nil }

type witness struct{ seen *bool }

func (s witness) MarshalJSON() ([]byte, error) { *s.seen = true; return []byte("1"), nil }

func TestTheWalkStopsAtAHookOnThePointer(t *testing.T) {
	var seen bool
	assert.NoError(t, typed.Check([]guarded{{witness{&seen}}}))
	assert.False(t, seen)
}

func TestATypeIsRefusedForAHookThatTheCodecCouldMiss(t *testing.T) {
	type tree struct {
		State guarded
		Kids  []tree
	}
	for c, refused := range map[codec.Codec]bool{codec.Std(): false, goccy.New(): true} {
		_, err := typed.Strategy{}.Prepare(c, &peer.Response{Result: []tree{}})
		assert.Equal(t, refused, err != nil, c.Name())
	}
}
