package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strconv"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

// inProcess holds the work of each path that a subject times itself.
var inProcess = map[matrix.Path]func(*Peer, *Held) Op{
	matrix.Encode: func(p *Peer, h *Held) Op { return p.sinkOp(h, func(to *sink) peer.Transport { return to }) },
	matrix.Wrap: func(p *Peer, h *Held) Op {
		return p.sinkOp(h, func(to *sink) peer.Transport { return newWrapper(to, p.opts) })
	},
	matrix.Memory: (*Peer).memoryOp,
}

// A Peer answers with held payloads on an in-process path.
type Peer struct {
	opts peer.Options
	op   func(*Peer, *Held) Op
	sink sink // where a Run's reply ends up, on a path with no connection

	// On the path memory, a request's method is the index of what it asks for.
	client, server *peer.Conn
	held           []*Held
	result         any // of the latest Run
	failure        error
}

// NewPeer returns a peer with the options given. Its refusals go unlogged, so
// that the log's writer is not timed.
func NewPeer(path matrix.Path, opts peer.Options) (*Peer, error) {
	if inProcess[path] == nil {
		return nil, fmt.Errorf("path %.40q is not timed in process", path)
	}
	opts.Logger = slog.New(slog.DiscardHandler)
	return &Peer{opts: opts, op: inProcess[path]}, nil
}

// Close ends the peer's connection, if it has one.
func (p *Peer) Close() {
	if p.client != nil {
		_ = errors.Join(p.client.Close(), p.server.Close())
	}
}

// An Op is one reply's worth of work.
type Op struct {
	// Run does the work.
	Run func()
	// Reply returns, as a frame, what Run has just made. It must be called before
	// anything else is encoded, and the frame is good only until then.
	Reply func() []byte
	// Try is Run for concurrent use. It reports a result where an error is due, or
	// the reverse, so that a load cannot count failures as replies.
	Try func() error
}

// Sample does the work, and returns a copy of the reply.
func (op Op) Sample() []byte {
	op.Run()
	return bytes.Clone(op.Reply())
}

// Op returns the work of answering with h. Call it before any Op runs.
func (p *Peer) Op(h *Held) Op { return p.op(p, h) }

var requestID = peer.IntID(contract.InProcessID)

// sinkOp is the work of writing a reply to the transport that through puts before a sink.
func (p *Peer) sinkOp(h *Held, through func(*sink) peer.Transport) Op {
	respond := func(to peer.Transport) error {
		if h.method != "" {
			return p.opts.Send(to, h.id, h.method, h.result)
		}
		result, err := h.Answer()
		return p.opts.Respond(to, requestID, result, err)
	}
	plain, judged := through(&p.sink), through(&sink{judge: h})
	return Op{
		Run: func() {
			p.sink.frame = noReply
			_ = respond(plain) // the reply is what shows a fault
		},
		Reply: func() []byte { return p.sink.frame },
		Try:   func() error { return respond(judged) },
	}
}

var noReply = []byte("null")

func (p *Peer) connect() {
	opts := p.opts
	opts.Handler = func(_ context.Context, req *peer.Request) (any, error) {
		i, _ := strconv.Atoi(req.Method)
		return p.held[i].Answer()
	}
	near, far := transport.Memory()
	p.client, p.server = peer.New(near, peer.Options{Codec: opts.Codec, Logger: opts.Logger}), peer.New(far, opts)
}

func (p *Peer) memoryOp(h *Held) Op {
	if p.client == nil {
		p.connect()
	}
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
		Run: func() { p.result, p.failure = call() },
		Reply: func() []byte {
			// Every library decodes an untyped number as a float64. Where that may
			// round, or a user's type may lose something, a reply is judged as it is
			// sent, provided that this one decoded.
			frame := frameOf(p.result, p.failure)
			if (h.own || hasLongNumber(frame)) && h.judgeCall(p.failure) == nil {
				var exact json.RawMessage
				failure := p.client.Call(context.Background(), method, nil, &exact)
				return frameOf(exact, failure)
			}
			return frame
		},
		Try: func() error {
			_, err := call()
			return h.judgeCall(err)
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
	to := &sink{frame: noReply}
	_ = new(peer.Options).Respond(to, requestID, result, failure) // a sink cannot fail
	return to.frame
}

// hasLongNumber reports whether compact JSON may hold an integer past 2^53, or what
// one became as a float64.
func hasLongNumber(data []byte) bool {
	const exactDigits = 15
	digits, inNumber := 0, false
	if bytes.Contains(data, []byte("e+")) {
		return true
	}
	for _, c := range data {
		if c < '0' || c > '9' {
			digits, inNumber = 0, c == ':' || c == ',' || c == '[' || c == '-' && inNumber
		} else if digits++; inNumber && digits > exactDigits {
			return true
		}
	}
	return false
}
