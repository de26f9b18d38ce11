package peer_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/peer"
)

type strategy func(codec.Codec, *peer.Response) (peer.Outgoing, error)

func (s strategy) Prepare(c codec.Codec, r *peer.Response) (peer.Outgoing, error) { return s(c, r) }

var unchecked strategy = func(_ codec.Codec, r *peer.Response) (peer.Outgoing, error) { return r.Value(), nil }

type errorFunc func() string

func (f errorFunc) Error() string { return f() }

// refusalIn returns the data of a reply that must be a refusal.
func refusalIn(t *testing.T, reply string) (data struct {
	Details string
	Late    bool
},
) {
	t.Helper()
	text, ok := strings.CutPrefix(reply, `{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"Internal error","data":`)
	require.True(t, ok, "%.200s", reply)
	require.NoError(t, json.Unmarshal([]byte(strings.TrimSuffix(text, "}}")), &data))
	return data
}

func TestRefusalIsLateOnlyIfTheStrategyMissedIt(t *testing.T) {
	cycle := object{}
	cycle["secret"] = cycle
	for want, c := range map[string]struct {
		result  any
		failure error
	}{
		"result of type []interface {}":                         {result: []any{"secret", make(chan int)}},
		"result of type float64":                                {result: math.NaN()},
		"result of type map[string]interface {}":                {result: cycle},
		"result of type peer_test.hook":                         {result: hook(func() ([]byte, error) { panic(cycle) })},
		fmt.Sprintf("error data of type %T", json.RawMessage{}): {failure: &peer.Error{Code: 1, Data: json.RawMessage("{")}},
		"error data of type chan int":                           {failure: fmt.Errorf("wrapped: %w", &peer.Error{Code: 1, Data: make(chan int)})},
	} {
		for late, s := range map[bool]peer.Strategy{false: nil, true: unchecked} {
			var log bytes.Buffer
			opts := peer.Options{Strategy: s, Logger: slog.New(slog.NewTextHandler(&log, nil))}
			data := refusalIn(t, respond(t, opts, c.result, c.failure))
			assert.Contains(t, data.Details, want)
			assert.NotContains(t, data.Details, "secret")
			assert.Equal(t, late, data.Late, want)
			assert.Contains(t, log.String(), want)
		}
	}
}

func TestRespondSurvivesWhatItCalls(t *testing.T) {
	var selfish errorFunc
	selfish = func() string { panic(selfish) }
	for want, c := range map[string]struct {
		opts    peer.Options
		result  any
		failure error
	}{
		"<unprintable peer_test.errorFunc>": {failure: selfish},
		"nil *peer.Error":                   {failure: (*peer.Error)(nil)},
		"ended its goroutine":               {result: hook(func() ([]byte, error) { runtime.Goexit(); return nil, nil })},
		"the reply ended its goroutine":     {failure: errorFunc(func() string { runtime.Goexit(); return "" })},
		"boom":                              {failure: errors.New("boom"), opts: peer.Options{Logger: slog.New(slog.NewTextHandler(nil, nil))}},
		"panicked: in the strategy": {opts: peer.Options{Strategy: strategy(func(_ codec.Codec, r *peer.Response) (peer.Outgoing, error) {
			r.ID = peer.IntID(2)
			panic("in the strategy")
		})}},
	} {
		var s sink
		done := make(chan struct{})
		go func() {
			defer close(done)
			_ = c.opts.Respond(&s, peer.IntID(1), c.result, c.failure)
		}()
		<-done
		assert.Contains(t, refusalIn(t, string(s.frame)).Details, want)
	}
}

func TestErrorTextIsTakenOnce(t *testing.T) {
	calls := 0
	var log bytes.Buffer
	reply := respond(t, peer.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}, nil, errorFunc(func() string { calls++; return "boom" }))
	assert.Equal(t, "boom", refusalIn(t, reply).Details)
	assert.Contains(t, log.String(), "cause=boom")
	assert.Equal(t, 1, calls)
}

func TestRespondReturnsTheTransportsOwnError(t *testing.T) {
	s := sink{err: context.DeadlineExceeded}
	assert.Equal(t, s.err, new(peer.Options).Respond(&s, peer.IntID(1), true, nil))
	assert.Equal(t, `{"jsonrpc":"2.0","id":1,"result":true}`, string(s.frame))
}

func TestRespondAllocatesNothing(t *testing.T) {
	if how := host.Instrumented(); how != "" {
		t.Skipf("a %s build allocates of its own accord", how)
	}
	for _, size := range []int{1 << 10, 1 << 20} {
		result := &struct {
			Content string `json:"content"`
			Line    int    `json:"line"`
		}{strings.Repeat("x", size), 7}
		for _, opts := range []peer.Options{{}, {Strategy: unchecked}} {
			var s sink
			id := peer.IntID(1)
			assert.Zero(t, testing.AllocsPerRun(20, func() { _ = opts.Respond(&s, id, result, nil) }))
			assert.Greater(t, len(s.frame), size)
		}
	}
}
