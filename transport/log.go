package transport

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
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
// record, which leaves a gap in seq; one that blocks holds up the connection.
// On a transport of values, logging encodes each
// message, and so runs its hooks. If they wait, the message goes on without them,
// and its record comes late.
func Logged(t peer.Transport, w io.Writer) peer.Transport {
	return &logged{Transport: t, w: w}
}

type logged struct {
	peer.Transport
	overdue atomic.Int64 // records whose messages have gone on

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
		l.logMessage("inbound", *m)
	} else if bad, ok := err.(*peer.FrameError); ok { //nolint:errorlint // transports return it bare
		var writing sync.WaitGroup // the log's writer may end its goroutine
		writing.Go(func() { l.write(logRecord{Direction: "inbound", Description: bad.Error()}) })
		writing.Wait()
	}
	return m, err
}

// Write logs first, because m is not its to read once it has been sent.
func (l *logged) Write(m *peer.Message) error {
	l.logMessage("outbound", *m)
	return l.Transport.Write(m)
}

// hookPatience is how long a message waits for the log to encode it.
const hookPatience = time.Second

// logMessage runs hooks and the log's writer on a goroutine of their own, in case
// one of them ends it. A hook may be waiting for a message that is behind this one.
func (l *logged) logMessage(direction string, m peer.Message) {
	var impatient <-chan time.Time
	if m.Frame == nil {
		m.Body.JSON = bytes.Clone(m.Body.JSON) // the receiver will reuse its buffer
		if m.Error != nil {
			m.Error = new(*m.Error)
		}
		if l.overdue.Load() > 0 {
			impatient = time.After(hookPatience / 1000) // or many such hooks would take a second each
		} else {
			impatient = time.After(hookPatience)
		}
	}
	rendered, written := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(written)
		record := logRecord{Direction: direction, Description: "a message whose encoding did not return"}
		defer func() { l.write(record) }()
		defer close(rendered)
		record.Message, record.Description = render(&m)
	}()
	select {
	case <-rendered:
		<-written
	case <-impatient:
		l.overdue.Add(1)
		go func() { <-written; l.overdue.Add(-1) }()
	}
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
