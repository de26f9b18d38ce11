package transport_test

import (
	"bytes"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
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

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestStreamWritesALineAtOnce(t *testing.T) {
	var writes []string
	s := transport.Stream(nil, writerFunc(func(p []byte) (int, error) {
		writes = append(writes, string(p))
		return len(p), assert.AnError
	}))
	assert.Equal(t, assert.AnError, s.Write(&peer.Message{Frame: []byte("{}")}))
	assert.Equal(t, []string{"{}\n"}, writes)
}

func TestStreamDropsALineThatAFailureCutShort(t *testing.T) {
	for _, length := range []int{10, 100 << 10} {
		s := transport.Stream(io.MultiReader(strings.NewReader(strings.Repeat("1", length)), iotest.ErrReader(assert.AnError)), nil)
		_, err := s.Read()
		assert.Equal(t, assert.AnError, err)
	}
}

func TestStreamDoesNotCountMarkOrEndingTowardsTheLimit(t *testing.T) {
	const head, tail = `{"id":7,"method":"m","params":"`, `"}`
	bulk := bytes.Repeat([]byte("x"), peer.MaxFrame-len(head+tail))
	line := func(extra, ending string) io.Reader {
		return io.MultiReader(strings.NewReader("\uFEFF"+head+extra), bytes.NewReader(bulk), strings.NewReader(tail+ending))
	}
	s := transport.Stream(io.MultiReader(line("", "\r\n"), line("x", "\n"), strings.NewReader("next")), nil)

	m, err := s.Read()
	require.NoError(t, err)
	assert.Equal(t, peer.MaxFrame, len(m.Frame))

	_, err = s.Read()
	var bad *peer.FrameError
	require.ErrorAs(t, err, &bad)
	assert.Equal(t, peer.IntID(7), bad.Answer)

	m, err = s.Read()
	require.NoError(t, err)
	assert.Equal(t, "next", string(m.Frame))
}

func TestStreamClosesOneSocketOnce(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer l.Close()
	socket, err := net.Dial("tcp", l.Addr().String())
	require.NoError(t, err)

	s := transport.Stream(socket, socket)
	assert.NoError(t, s.Close())
	assert.NoError(t, s.Close())
	_, err = s.Read()
	assert.ErrorIs(t, err, net.ErrClosed)
}
