package transport

import (
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/peer"
)

// Logged returns t with a protocol log: a line of JSON in w for each message,
//
//	{"seq":0,"at":"2026-01-02T10:00:00Z","direction":"outbound","message":{…}}
//
// A message that will not encode, or a frame that is not one, is logged with a
// "description" in place of "message". A log that fails or panics costs its
// record and nothing else. On a transport of values, logging encodes each
// message, and so runs its hooks.
func Logged(t peer.Transport, w io.Writer) peer.Transport {
	return &logged{Transport: t, w: w}
}

type logged struct {
	peer.Transport
	mu  sync.Mutex
	w   io.Writer
	seq int
}

type logRecord struct {
	Seq         int             `json:"seq"`
	At          time.Time       `json:"at"`
	Direction   string          `json:"direction"`
	Message     json.RawMessage `json:"message,omitempty"`
	Description string          `json:"description,omitempty"`
}

func (l *logged) Read() (*peer.Message, error) {
	m, err := l.Transport.Read()
	if err == nil {
		l.log("inbound", func() (json.RawMessage, string) { return render(m) })
	} else if bad, ok := err.(*peer.FrameError); ok { //nolint:errorlint // transports return it bare
		l.log("inbound", func() (json.RawMessage, string) { return nil, bad.Error() })
	}
	return m, err
}

// Write logs first, because m is not its to read once it has been sent.
func (l *logged) Write(m *peer.Message) error {
	l.log("outbound", func() (json.RawMessage, string) { return render(m) })
	return l.Transport.Write(m)
}

// log runs hooks and the log's writer on a goroutine of their own, in case one
// of them ends it.
func (l *logged) log(direction string, render func() (message json.RawMessage, description string)) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		record := logRecord{Direction: direction, Description: "a message whose encoding did not return"}
		defer func() { l.write(record) }()
		record.Message, record.Description = render()
	}()
	<-done
}

func (l *logged) write(record logRecord) {
	defer func() { _ = recover() }()
	l.mu.Lock()
	defer l.mu.Unlock()
	record.Seq, record.At = l.seq, time.Now().UTC()
	l.seq++
	if line, err := codec.Std().Append(nil, record); err == nil {
		_, _ = l.w.Write(append(line, '\n')) // a gap in seq shows the loss
	}
}

// render returns m as JSON or, failing that, a description of it.
func render(m *peer.Message) (json.RawMessage, string) {
	if m.Frame != nil {
		if json.Valid(m.Frame) && utf8.Valid(m.Frame) {
			return m.Frame, ""
		}
		return nil, fmt.Sprintf("%d bytes that are not UTF-8 JSON: %.200q", len(m.Frame), m.Frame)
	}

	var wire struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id,omitempty"`
		Method  string          `json:"method,omitempty"`
		Params  any             `json:"params,omitempty"`
		Result  *any            `json:"result,omitempty"` // a pointer, so that null is kept
		Error   *peer.Error     `json:"error,omitempty"`
	}
	wire.Version, wire.ID, wire.Method, wire.Error = "2.0", json.RawMessage(m.ID.String()), m.Method, m.Error
	body := m.Body.Value
	if m.Body.JSON != nil {
		body = m.Body.JSON
	}
	if m.Method != "" {
		wire.Params = body
	} else if m.Error == nil {
		wire.Result = &body
	}
	encoded, err := codec.Std().Append(nil, wire)
	if err != nil {
		return nil, fmt.Sprintf("message with id %q and method %q, holding %T: %v", m.ID, m.Method, body, err)
	}
	return encoded, ""
}
