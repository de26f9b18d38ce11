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
	ctx     context.Context
	opts    peer.Options
	onPipes bool      // its transport takes bytes; otherwise it is memory, and takes values
	log     io.Writer // for the server's protocol log, if it keeps one
}

// ends returns those of a new transport.
func (s stage) ends() (client, server peer.Transport) {
	client, server = transport.Memory()
	if s.onPipes {
		requests, toServer := io.Pipe()
		replies, toClient := io.Pipe()
		client, server = transport.Stream(replies, toServer), transport.Stream(requests, toClient)
	}
	if s.log != nil {
		server = logged(server, s.log)
	}
	return client, server
}

// onBoth acts a case out on pipes, and then in memory.
func onBoth(act func(stage) error) func(stage) error {
	return func(s stage) error {
		return cmp.Or(act(stage{ctx: s.ctx, opts: s.opts, onPipes: true}), act(s))
	}
}

// serving returns s with a handler for every method, and no log: whatever goes
// wrong on a stage is meant to.
func (s stage) serving(handler func() (any, error)) stage {
	s.opts.Handler = func(context.Context, *peer.Request) (any, error) { return handler() }
	s.opts.Logger = slog.New(slog.DiscardHandler)
	return s
}

// expect sends n requests at once, and checks that each gets one reply, as wanted.
func (s stage) expect(n int, w want) error {
	var failure error
	m := newMatcher(false, nil, func(_ *testCase, f fault) {
		failure = cmp.Or(failure, fmt.Errorf("%s in place of %s", f.came, f.wanted))
	})
	frames, err := s.play(m.enter(new(testCase), slices.Repeat([]request{{method: "staged", want: w}}, n)))
	m.judgeAll(nil, frames)
	return cmp.Or(err, failure)
}

// talk runs f with a client of the stage's server.
func (s stage) talk(f func(client *peer.Conn) error) error {
	near, far := s.ends()
	defer connect(far, s.opts).Close()
	s.opts.Handler = nil
	client := peer.New(near, s.opts)
	defer client.Close()
	return f(client)
}

// play sends rounds of requests to a server, and returns every frame that it
// writes before it has run out of input and closed the connection.
func (s stage) play(rounds ...[]json.RawMessage) (frames [][]byte, err error) {
	client, far := s.ends()
	server := connect(&finite{far, len(slices.Concat(rounds...))}, s.opts)
	defer server.Close()
	defer context.AfterFunc(s.ctx, func() { _ = server.Close() })()

	receive := func(total int) {
		for len(frames) < total {
			m, err := client.Read()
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
			if !s.onPipes {
				m.Frame = nil
			}
			if err := client.Write(m); err != nil {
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
	member, body := "result", []byte(m.Body.JSON)
	var err error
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
