package transport_test

import (
	"bytes"
	"context"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

func TestLogIsTheSameForBytesAndValues(t *testing.T) {
	const want = `{"seq":0,"at":"2000-01-01T00:00:00Z","direction":"outbound","message":{"jsonrpc":"2.0","id":1,"method":"nil","params":["<a>"]}}
{"seq":1,"at":"2000-01-01T00:00:00Z","direction":"inbound","message":{"jsonrpc":"2.0","id":1,"result":null}}
{"seq":2,"at":"2000-01-01T00:00:00Z","direction":"outbound","message":{"jsonrpc":"2.0","id":2,"method":"fail"}}
{"seq":3,"at":"2000-01-01T00:00:00Z","direction":"inbound","message":{"jsonrpc":"2.0","id":2,"error":{"code":5,"message":"m","data":1}}}
{"seq":4,"at":"2000-01-01T00:00:00Z","direction":"outbound","message":{"jsonrpc":"2.0","method":"note"}}
`
	pipes := func() (a, b peer.Transport) {
		fromB, toA := io.Pipe()
		fromA, toB := io.Pipe()
		return transport.Stream(fromB, toB), transport.Stream(fromA, toA)
	}
	for _, ends := range []func() (a, b peer.Transport){pipes, transport.Memory} {
		for _, s := range []peer.Strategy{nil, unchecked{}} {
			synctest.Test(t, func(t *testing.T) {
				var log bytes.Buffer
				a, b := ends()
				defer peer.New(b, peer.Options{Strategy: s, Handler: func(_ context.Context, req *peer.Request) (any, error) {
					if req.Method == "fail" {
						return nil, &peer.Error{Code: 5, Message: "m", Data: 1}
					}
					return nil, nil
				}}).Close()
				conn := peer.New(transport.Logged(a, &log), peer.Options{})
				require.NoError(t, conn.Call(t.Context(), "nil", []string{"<a>"}, nil))
				require.Error(t, conn.Call(t.Context(), "fail", nil, nil))
				require.NoError(t, conn.Notify(t.Context(), "note", nil))
				assert.Equal(t, want, log.String())
			})
		}
	}
}

// A scripted transport accepts every message, and rejects every frame that it reads.
type scripted struct {
	peer.Transport
	written int
}

func (s *scripted) Write(*peer.Message) error { s.written++; return nil }

func (*scripted) Read() (*peer.Message, error) { return nil, peer.Oversized(strings.NewReader("")) }

type exiting struct{}

func (exiting) MarshalJSON() ([]byte, error) { runtime.Goexit(); return nil, nil }

func TestLogDescribesWhatWillNotEncode(t *testing.T) {
	cycle := object{}
	cycle["self"] = cycle
	for want, m := range map[string]*peer.Message{
		`holding chan int`:        {ID: peer.IntID(1), Body: peer.Body{Value: make(chan int)}},
		`holding map[string]`:     {Method: "m", Body: peer.Body{Value: cycle}},
		`message with id \"2\"`:   {ID: peer.IntID(2), Error: &peer.Error{Data: cycle}},
		`encoding did not return`: {Method: "m", Body: peer.Body{Value: exiting{}}},
		`5 bytes that are not`:    {Frame: []byte("a\nb\x00c")},
		`3 bytes that are not`:    {Frame: []byte("\"\xff\"")},
	} {
		var log bytes.Buffer
		var s scripted
		require.NoError(t, transport.Logged(&s, &log).Write(m))
		assert.Equal(t, 1, s.written)
		assert.Regexp(t, `^\{"seq":0,"at":"[^"]+","direction":"outbound","description":".*"\}\n$`, log.String())
		assert.Contains(t, log.String(), want)
	}

	var log bytes.Buffer
	_, err := transport.Logged(new(scripted), &log).Read()
	assert.Error(t, err)
	assert.Regexp(t, `"inbound","description":".*frame limit`, log.String())
}

func TestBrokenLogCostsOnlyItsRecords(t *testing.T) {
	for _, act := range []func(){func() {}, func() { panic("boom") }, runtime.Goexit} {
		var s scripted
		logged := transport.Logged(&s, writerFunc(func([]byte) (int, error) { act(); return 0, assert.AnError }))
		for range 2 {
			assert.NoError(t, logged.Write(&peer.Message{Method: "m"}))
			_, err := logged.Read()
			assert.ErrorContains(t, err, "frame limit")
		}
		assert.Equal(t, 2, s.written)
	}
}
