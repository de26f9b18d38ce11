package serve

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/catalog/reference"
	"github.com/acp-bench/acp-bench/peer"
)

// A sink is a transport of bytes that costs nothing.
type sink struct {
	// judge, if not nil, makes a reply of the wrong kind for it an error.
	judge *Held
	// frame is otherwise the latest. To copy it would be timed, so it is still the
	// writer's pooled buffer, and good only until something else is encoded.
	frame []byte
}

func (s *sink) Write(m *peer.Message) error {
	if s.judge != nil {
		return s.judge.judge(m.Error)
	}
	s.frame = m.Frame
	return nil
}

func (*sink) Read() (*peer.Message, error) { return nil, io.EOF }
func (*sink) CarriesValues() bool          { return false }
func (*sink) Close() error                 { return nil }

// A wrapper is the path wrap. It sends as most SDKs do: it takes a value, marshals
// that to raw JSON, and marshals the envelope around the result. Bytes from a
// strategy can go in only as a value like any other, and so are scanned twice more.
type wrapper struct {
	*sink
	codec  codec.Codec
	splice bool // write the envelope around the result's bytes, as the reference spliced does
}

func newWrapper(to *sink, opts peer.Options) wrapper {
	_, splice := opts.Strategy.(reference.Spliced)
	return wrapper{sink: to, codec: opts.Codec, splice: splice}
}

type envelope struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *peer.Error     `json:"error,omitempty"`
}

func (wrapper) CarriesValues() bool { return true }

func (w wrapper) Write(m *peer.Message) (err error) {
	e := &envelope{Version: "2.0", ID: []byte(m.ID.String()), Error: m.Error}
	if m.Error == nil {
		result := m.Body.Value
		if m.Body.JSON != nil {
			result = m.Body.JSON
		}
		e.Result, err = w.codec.Append(nil, result)
		m.Release() // the SDK has its own copy now
		if err != nil {
			return err
		}
	}
	if w.splice && m.Error == nil {
		m.Frame = slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), e.ID, []byte(`,"result":`), e.Result, []byte(`}`))
	} else if m.Frame, err = w.codec.Append(nil, e); err != nil {
		return err
	}
	return w.sink.Write(m)
}
