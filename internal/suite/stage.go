package suite

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math"
	"slices"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

// What staged cases examine besides a strategy and a codec. The suite's own
// tests put broken ones in their place, to show that each case can fail.
var (
	connect  = peer.New
	dispatch = (*transport.Dispatcher).Call
	logged   = transport.Logged
)

// A stage is where a subject acts out a case. It sets no time limit: the driver
// does, and ends the process.
type stage struct {
	ctx  context.Context
	opts peer.Options
}

// A pair is the two ends of a transport.
type pair struct{ client, server peer.Transport }

func inMemory() pair {
	client, server := transport.Memory()
	return pair{client, server}
}

func onPipes() pair {
	requests, toServer := io.Pipe()
	replies, toClient := io.Pipe()
	return pair{transport.Stream(replies, toServer), transport.Stream(requests, toClient)}
}

// pairs are the two kinds of transport: of bytes, and of values.
var pairs = []func() pair{onPipes, inMemory}

// serving returns s with a handler for every method, and no log: whatever goes
// wrong on a stage is meant to.
func (s stage) serving(handler func() (any, error)) stage {
	s.opts.Handler = func(context.Context, *peer.Request) (any, error) { return handler() }
	s.opts.Logger = slog.New(slog.DiscardHandler)
	return s
}

// expect sends n requests at once, and checks that each gets one reply, as wanted.
func (s stage) expect(l pair, n int, w want) error {
	var failure error
	m := newMatcher(false, nil, func(_ *testCase, f fault) {
		failure = cmp.Or(failure, fmt.Errorf("%s in place of %s", f.came, f.wanted))
	})
	frames, err := s.play(l, m.enter(nil, slices.Repeat([]request{{method: "staged", want: w}}, n)))
	m.judgeAll(nil, frames)
	return cmp.Or(err, failure)
}

// expectOnBoth is expect for one request, on each kind of transport.
func (s stage) expectOnBoth(w want) error {
	return cmp.Or(s.expect(onPipes(), 1, w), s.expect(inMemory(), 1, w))
}

// play sends rounds of requests to a server on l, and returns every frame that
// it writes before it has run out of input and closed the connection.
func (s stage) play(l pair, rounds ...[]json.RawMessage) ([][]byte, error) {
	input := &finite{Transport: l.server}
	for _, round := range rounds {
		input.left += len(round)
	}
	server := connect(input, s.opts)
	defer server.Close()
	defer context.AfterFunc(s.ctx, func() { _ = server.Close() })()

	var frames [][]byte
	receive := func(total int) {
		for len(frames) < total {
			m, err := l.client.Read()
			if err != nil {
				return // the server has closed, and knows why
			}
			frames = append(frames, s.frameOf(m))
		}
	}
	due := 0
	for _, round := range rounds {
		for _, frame := range round {
			m := &peer.Message{Frame: frame}
			if err := m.Parse(); err != nil {
				return nil, err
			}
			if !m.ID.IsZero() {
				due++
			}
			if l.client.CarriesValues() {
				m.Frame = nil
			}
			if err := l.client.Write(m); err != nil {
				return nil, fmt.Errorf("the connection ended early: %w", err)
			}
		}
		receive(due)
	}
	receive(math.MaxInt)
	return frames, server.Wait()
}

// finite is a transport whose input ends after a number of messages.
type finite struct {
	peer.Transport
	left int
}

func (f *finite) Read() (*peer.Message, error) {
	if f.left == 0 {
		return nil, io.EOF
	}
	f.left--
	return f.Transport.Read()
}

// frameOf encodes a reply that came as a value. One that the codec refuses got
// past the strategy, and so is marked late, as it would be on a transport of bytes.
func (s stage) frameOf(m *peer.Message) []byte {
	if m.Frame != nil {
		return m.Frame
	}
	var (
		member, body = "result", []byte(m.Body.JSON)
		err          error
	)
	if m.Error != nil {
		member = "error"
		body, err = s.opts.Codec.Append(nil, m.Error)
	} else if body == nil {
		body, err = s.opts.Codec.Append(nil, m.Body.Value)
	}
	if err != nil {
		details := mustEncode("delivered, but has no JSON form: " + err.Error())
		member, body = "error", fmt.Appendf(nil, `{"code":-32603,"message":"Internal error","data":{"details":%s,"late":true}}`, details)
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,%q:%s}`, m.ID, member, body)
}

// mustEncode is for the suite's own values, which are known to be good.
func mustEncode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// A strategyFunc is a function as a strategy.
type strategyFunc func(codec.Codec, *peer.Response) (peer.Outgoing, error)

func (f strategyFunc) Prepare(c codec.Codec, r *peer.Response) (peer.Outgoing, error) {
	return f(c, r)
}

// tapped is a transport with its Write replaced.
type tapped struct {
	peer.Transport
	write func(*peer.Message) error
}

func (t tapped) Write(m *peer.Message) error { return t.write(m) }
