package peer_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.loop")) // which fuzzing starts
}

type object = map[string]any

// methods is a handler that has a function for each method.
type methods map[string]peer.Handler

func (m methods) handle(ctx context.Context, req *peer.Request) (any, error) {
	if h := m[req.Method]; h != nil {
		return h(ctx, req)
	}
	return nil, peer.MethodNotFound(req.Method)
}

func returning(result any, err error) peer.Handler {
	return func(context.Context, *peer.Request) (any, error) { return result, err }
}

func untilCancelled(ctx context.Context, _ *peer.Request) (any, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func until(released <-chan struct{}) peer.Handler {
	return func(context.Context, *peer.Request) (any, error) {
		<-released
		return nil, nil
	}
}

// A hook is a value that encodes itself.
type hook func() ([]byte, error)

func (h hook) MarshalJSON() ([]byte, error) { return h() }

type connector func(near, far peer.Handler) (*peer.Conn, *peer.Conn)

// overBoth runs test in a bubble, once with a transport of bytes and once with one of values.
func overBoth(t *testing.T, test func(*testing.T, connector)) {
	for name, ends := range map[string]func() (a, b peer.Transport){"bytes": pipes, "values": transport.Memory} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				test(t, func(near, far peer.Handler) (*peer.Conn, *peer.Conn) {
					a, b := ends()
					return start(t, a, peer.Options{Handler: near}), start(t, b, peer.Options{Handler: far})
				})
			})
		})
	}
}

func pipes() (a, b peer.Transport) {
	fromB, toA := io.Pipe()
	fromA, toB := io.Pipe()
	return transport.Stream(fromB, toB), transport.Stream(fromA, toA)
}

func start(t *testing.T, end peer.Transport, opts peer.Options) *peer.Conn {
	conn := peer.New(end, opts)
	t.Cleanup(func() { conn.Close() })
	return conn
}

// A wire is the far end of a connection, spoken by hand, in a bubble. Its pipes
// have no buffer, so what it does not read holds the connection up.
type wire struct {
	*peer.Conn
	t   *testing.T
	in  *io.PipeWriter
	out *bufio.Reader
}

func onWire(t *testing.T, handler peer.Handler, test func(*testing.T, *wire)) {
	synctest.Test(t, func(t *testing.T) { test(t, newWire(t, handler)) })
}

func newWire(t *testing.T, handler peer.Handler) *wire {
	fromTest, in := io.Pipe()
	out, toTest := io.Pipe()
	return &wire{start(t, transport.Stream(fromTest, toTest), peer.Options{Handler: handler}), t, in, bufio.NewReader(out)}
}

func (w *wire) send(line string) error {
	_, err := io.WriteString(w.in, line+"\n")
	return err
}

func (w *wire) request(id int, method string) error {
	return w.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q}`, id, method))
}

func (w *wire) receive() string {
	w.t.Helper()
	line, err := w.out.ReadString('\n')
	require.NoError(w.t, err)
	return strings.TrimSuffix(line, "\n")
}

// finish ends the input, and returns the lines that are still to come.
func (w *wire) finish() []string {
	w.in.Close()
	rest, err := io.ReadAll(w.out)
	require.NoError(w.t, err)
	return strings.FieldsFunc(string(rest), func(r rune) bool { return r == '\n' })
}

// inBackground returns a channel that receives f's error.
func inBackground(f func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- f() }()
	return done
}

// A sink is a transport that keeps a copy of the last frame written.
type sink struct {
	peer.Transport
	frame []byte
	err   error
}

func (s *sink) CarriesValues() bool { return false }

func (s *sink) Write(m *peer.Message) error {
	s.frame = append(s.frame[:0], m.Frame...)
	return s.err
}

// respond returns the reply to a request whose id is 1.
func respond(t *testing.T, opts peer.Options, result any, failure error) string {
	var s sink
	require.NoError(t, opts.Respond(&s, peer.IntID(1), result, failure))
	return string(s.frame)
}
