package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"reflect"
	"strconv"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

// A Peer answers with held payloads on an in-process path.
type Peer struct {
	opts peer.Options

	// On the path memory, a request's method is the index of what it asks for.
	client, server *peer.Conn
	held           []*Held
}

// NewPeer returns a peer with the options given. Its refusals go unlogged, so
// that the log's writer is not timed.
func NewPeer(path matrix.Path, opts peer.Options) (*Peer, error) {
	if !path.InProcess() {
		return nil, fmt.Errorf("path %.40q is not timed in process", path)
	}
	opts.Logger = slog.New(slog.DiscardHandler)
	p := &Peer{opts: opts}
	if path == matrix.Memory {
		opts.Handler = func(_ context.Context, req *peer.Request) (any, error) {
			i, _ := strconv.Atoi(req.Method)
			return p.held[i].Answer()
		}
		near, far := transport.Memory()
		p.client, p.server = peer.New(near, peer.Options{Codec: opts.Codec, Logger: opts.Logger}), peer.New(far, opts)
	}
	return p, nil
}

// Close ends the peer's connection, if it has one.
func (p *Peer) Close() {
	if p.client != nil {
		_ = errors.Join(p.client.Close(), p.server.Close())
	}
}

// An Op is one reply's worth of work.
type Op struct {
	// Run does the work. It is safe for concurrent use.
	Run func()
	// Try is Run, but reports a result where an error is due, or the reverse, so
	// that a load cannot count failures as replies.
	Try func() error
	// Sample does the same work, and returns the reply that came of it as a frame.
	Sample func() []byte
}

// Op returns the work of answering with h. Call it before any Op runs.
func (p *Peer) Op(h *Held) Op {
	if p.client == nil {
		return p.encodeOp(h)
	}
	return p.memoryOp(h)
}

var requestID = peer.IntID(1)

func (p *Peer) encodeOp(h *Held) Op {
	respond := func(to *sink) {
		result, err := h.Answer()
		_ = p.opts.Respond(to, requestID, result, err) // only a sink that judges can fail
	}
	discard, judge := new(sink), &sink{judge: h}
	return Op{
		Run: func() { respond(discard) },
		Try: func() error {
			result, err := h.Answer()
			return p.opts.Respond(judge, requestID, result, err)
		},
		Sample: func() []byte { return capture(respond) },
	}
}

func (p *Peer) memoryOp(h *Held) Op {
	method := strconv.Itoa(len(p.held))
	p.held = append(p.held, h)

	resultType := reflect.TypeFor[any]()
	if typed := acp.NewResult(h.method); typed != nil && !h.null {
		resultType = reflect.TypeOf(typed).Elem()
	}
	call := func() (any, error) {
		result := reflect.New(resultType).Interface()
		err := p.client.Call(context.Background(), method, nil, result)
		if e, ok := errors.AsType[*peer.Error](err); ok {
			if raw, ok := e.Data.(json.RawMessage); ok { // not yet a usable value
				e.Data = nil
				if err := h.codec.Unmarshal(raw, &e.Data); err != nil {
					return nil, err
				}
			}
		}
		return result, err
	}
	return Op{
		Run: func() { _, _ = call() }, // Sample is what shows a fault
		Try: func() error {
			_, err := call()
			return h.judgeCall(err)
		},
		Sample: func() []byte {
			var exact json.RawMessage
			failure := p.client.Call(context.Background(), method, nil, &exact)
			sent := frameOf(exact, failure)
			result, err := call()
			// Every library decodes an untyped number as a float64. Where that may
			// round, the reply is judged as it was sent, provided that it decodes.
			if hasLongNumber(sent) && h.judgeCall(err) == nil {
				return sent
			}
			return frameOf(result, err)
		},
	}
}

func frameOf(result any, failure error) []byte {
	return capture(func(to *sink) { _ = new(peer.Options).Respond(to, requestID, result, failure) })
}

// hasLongNumber reports whether compact JSON may hold an integer past 2^53.
func hasLongNumber(data []byte) bool {
	const exactDigits = 15
	digits, inNumber := 0, false
	for _, c := range data {
		if c < '0' || c > '9' {
			digits, inNumber = 0, c == ':' || c == ',' || c == '[' || c == '-' && inNumber
		} else if digits++; inNumber && digits > exactDigits {
			return true
		}
	}
	return false
}

func capture(respond func(to *sink)) []byte {
	s := &sink{keep: true}
	respond(s)
	return s.frame
}

// A sink is a transport of bytes that costs nothing, unless it is to keep them.
type sink struct {
	judge *Held // if not nil, a reply of the wrong kind for it is an error
	keep  bool
	frame []byte
}

func (s *sink) Write(m *peer.Message) error {
	if s.keep {
		s.frame = bytes.Clone(m.Frame)
	}
	if s.judge != nil {
		return s.judge.judge(m.Error)
	}
	return nil
}

func (*sink) Read() (*peer.Message, error) { return nil, io.EOF }
func (*sink) CarriesValues() bool          { return false }
func (*sink) Close() error                 { return nil }
