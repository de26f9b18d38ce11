package serve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strconv"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

// A Peer answers with held payloads on an in-process path.
type Peer struct {
	opts peer.Options
	wrap bool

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
	p := &Peer{opts: opts, wrap: path == matrix.Wrap}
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
	through := func(to *sink) peer.Transport {
		if p.wrap {
			return newWrapper(to, p.opts)
		}
		return to
	}
	respond := func(to peer.Transport) error {
		if h.method != "" {
			return p.opts.Send(to, h.id, h.method, h.result)
		}
		result, err := h.Answer()
		return p.opts.Respond(to, requestID, result, err)
	}
	discard, judge := through(new(sink)), through(&sink{judge: h})
	return Op{
		Run:    func() { _ = respond(discard) }, // Sample is what shows a fault
		Try:    func() error { return respond(judge) },
		Sample: func() []byte { return capture(func(to *sink) { _ = respond(through(to)) }) },
	}
}

func (p *Peer) memoryOp(h *Held) Op {
	method := strconv.Itoa(len(p.held))
	p.held = append(p.held, h)

	resultType := h.into
	if h.own && !decodes(h.codec, h.result, resultType) {
		resultType = pointee(nil)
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
			// round, or a user's type may lose something, the reply is judged as it was
			// sent, provided that it decodes.
			if (h.own || hasLongNumber(sent)) && h.judgeCall(err) == nil {
				return sent
			}
			return frameOf(result, err)
		},
	}
}

// decodes reports whether v's JSON can be read into a type. Many types have a
// MarshalJSON and no way back, and their callers take the result untyped.
func decodes(c codec.Codec, v any, into reflect.Type) bool {
	data, err := c.Append(nil, v)
	return err == nil && c.Unmarshal(data, reflect.New(into).Interface()) == nil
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
