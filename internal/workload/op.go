package workload

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"reflect"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

// An Op is one reply's worth of work on an in-process path.
type Op struct {
	// Run does the work.
	Run func()
	// Sample does the same work, and returns the reply that came of it as a frame.
	Sample func() []byte
	Close  func()
}

// Op returns the work of answering with h on a path, for a peer with the
// options given. Refusals go unlogged, so that the log's writer is not timed.
func (h *Held) Op(path matrix.Path, opts peer.Options) (Op, error) {
	opts.Logger = slog.New(slog.DiscardHandler)
	switch path {
	case matrix.Encode:
		return h.encodeOp(opts), nil
	case matrix.Memory:
		return h.memoryOp(opts), nil
	}
	return Op{}, fmt.Errorf("path %q is not timed in process", path)
}

var requestID = peer.IntID(1)

func (h *Held) encodeOp(opts peer.Options) Op {
	respond := func(to *sink) {
		result, err := h.Answer()
		_ = opts.Respond(to, requestID, result, err) // a sink never fails
	}
	discard := new(sink)
	return Op{
		Run:    func() { respond(discard) },
		Sample: func() []byte { return capture(respond) },
		Close:  func() {},
	}
}

func (h *Held) memoryOp(opts peer.Options) Op {
	near, far := transport.Memory()
	opts.Handler = func(context.Context, *peer.Request) (any, error) { return h.Answer() }
	server := peer.New(far, opts)
	client := peer.New(near, peer.Options{Codec: opts.Codec, Logger: opts.Logger})

	resultType := reflect.TypeFor[any]()
	if typed := acp.NewResult(h.method); typed != nil {
		resultType = reflect.TypeOf(typed).Elem()
	}
	call := func() (any, error) {
		result := reflect.New(resultType).Interface()
		err := client.Call(context.Background(), contract.MethodGet, nil, result)
		if e, ok := errors.AsType[*peer.Error](err); ok {
			if raw, ok := e.Data.(json.RawMessage); ok { // not yet a usable value
				e.Data = nil
				err = errors.Join(e, h.codec.Unmarshal(raw, &e.Data))
			}
		}
		return result, err
	}
	return Op{
		Run: func() { _, _ = call() }, // Sample is what shows a fault
		Sample: func() []byte {
			result, err := call()
			return capture(func(to *sink) { _ = new(peer.Options).Respond(to, requestID, result, err) })
		},
		Close: func() { _ = errors.Join(client.Close(), server.Close()) },
	}
}

func capture(respond func(to *sink)) []byte {
	s := &sink{keep: true}
	respond(s)
	return s.frame
}

// A sink is a transport of bytes that costs nothing, unless it is to keep them.
type sink struct {
	keep  bool
	frame []byte
}

func (s *sink) Write(m *peer.Message) error {
	if s.keep {
		s.frame = bytes.Clone(m.Frame)
	}
	return nil
}

func (*sink) Read() (*peer.Message, error) { return nil, io.EOF }
func (*sink) CarriesValues() bool          { return false }
func (*sink) Close() error                 { return nil }
