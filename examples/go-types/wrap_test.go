package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/coder/acp-go-sdk"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/serve"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/peer"
)

// BenchmarkWrap keeps the path wrap honest. It puts each strategy in front of the real
// SDK, and gives its time over that of no check, beside the same ratio on wrap. For the
// shape hooked, the SDK is given its own types.
//
//	go test -bench Wrap -cpu 1 -benchtime 200x
func BenchmarkWrap(b *testing.B) {
	for _, name := range []matrix.Shape{matrix.File, matrix.List, matrix.Raw, matrix.Hooked} {
		shape, err := payloads.Find(payloads.Shapes, name)
		require.NoError(b, err)
		set, err := shape.Set(100*matrix.KB, 1)
		require.NoError(b, err)
		for _, strategy := range catalog.Builtin.Strategies {
			b.Run("shape="+string(name)+"/strategy="+strategy.Name, func(b *testing.B) {
				checked := peer.Options{Strategy: strategy.Design, Codec: codec.Std()}
				unchecked := peer.Options{Strategy: catalog.References[0].Design, Codec: codec.Std()}
				times := inTurn(b, onSDK(b, checked, set), onSDK(b, unchecked, set), onWrap(b, checked, set), onWrap(b, unchecked, set))
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(stats.Median(times[0])/stats.Median(times[1]), "sdk-ratio")
				b.ReportMetric(stats.Median(times[2])/stats.Median(times[3]), "wrap-ratio")
			})
		}
	}
}

// inTurn times each reply in shuffled passes.
func inTurn(b *testing.B, replies ...func()) [][]float64 {
	times := make([][]float64, len(replies))
	for b.Loop() {
		for _, i := range rand.Perm(len(replies)) {
			start := time.Now()
			replies[i]()
			times[i] = append(times[i], float64(time.Since(start)))
		}
	}
	return times
}

func onWrap(b *testing.B, opts peer.Options, set []payloads.Payload) (reply func()) {
	p, err := serve.NewPeer(matrix.Wrap, opts)
	require.NoError(b, err)
	var all []*serve.Held
	for _, payload := range set {
		held, err := serve.Hold(payload, opts)
		require.NoError(b, err)
		all = append(all, held)
	}
	return p.Rotate(all).Run
}

func onSDK(b *testing.B, opts peer.Options, set []payloads.Payload) (reply func()) {
	f := &front{opts: opts, written: make(chan []byte), taken: make(chan struct{})}
	for _, payload := range set {
		value, err := payload.Value()
		if payload.Form == contract.Hooked {
			value = new(acp.ListSessionsResponse)
			err = json.Unmarshal(payload.JSON, value)
		}
		require.NoError(b, err)
		f.values = append(f.values, value)
	}
	in, requests := io.Pipe()
	b.Cleanup(func() { _ = requests.Close() })
	acp.NewAgentSideConnection(f, output{f}, in).SetLogger(slog.New(slog.DiscardHandler))

	call := func(look func(frame []byte)) {
		_, _ = io.WriteString(requests, `{"jsonrpc":"2.0","id":1,"method":"_next"}`+"\n") // it is read until Cleanup
		look(<-f.written)
		f.taken <- struct{}{}
	}
	for _, payload := range set {
		call(func(frame []byte) { require.NoError(b, payload.VerifyOutside(bytes.TrimSpace(frame))) })
	}
	return func() { call(func([]byte) {}) }
}

// A front is an agent that puts each of its values in turn through a strategy, and
// hands the SDK what comes out: the value itself, or raw JSON.
type front struct {
	acp.Agent
	opts    peer.Options
	values  []any
	next    int
	written chan []byte
	taken   chan struct{}
}

func (f *front) HandleExtensionMethod(context.Context, string, json.RawMessage) (any, error) {
	var h handover
	err := f.opts.Respond(&h, peer.IntID(1), f.values[f.next%len(f.values)], nil)
	f.next++
	return h.result, err
}

type handover struct {
	peer.Transport
	result any
}

func (*handover) CarriesValues() bool { return true }

// Write may keep the JSON, since a transport of values passes that on to its receiver.
func (h *handover) Write(m *peer.Message) error {
	if h.result = m.Body.Value; m.Body.JSON != nil {
		h.result = m.Body.JSON
	}
	return nil
}

type output struct{ *front }

func (o output) Write(frame []byte) (int, error) {
	o.written <- frame
	<-o.taken
	return len(frame), nil
}
