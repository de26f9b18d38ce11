package serve

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
	"github.com/acp-bench/acp-bench/transport/remote"
)

// dialBoth returns a connection by WebSocket, and one by HTTP.
func dialBoth(t *testing.T, url string) (conns []*peer.Conn) {
	ws, err := remote.DialWS(t.Context(), url)
	require.NoError(t, err)
	http, err := remote.DialHTTP(t.Context(), url)
	require.NoError(t, err)
	for _, end := range []peer.Transport{ws, http} {
		conn := peer.New(end, peer.Options{})
		t.Cleanup(func() { conn.Close() })
		require.NoError(t, conn.Call(t.Context(), "initialize", map[string]int{"protocolVersion": 1}, nil))
		conns = append(conns, conn)
	}
	return conns
}

func loadText(t *testing.T, conn *peer.Conn, text string) {
	params := map[string]any{"key": "k", "value": map[string]string{"text": text}}
	require.NoError(t, conn.Call(t.Context(), contract.MethodLoad, params, nil))
}

func getText(t *testing.T, conn *peer.Conn) (string, error) {
	var got struct{ Text string }
	err := conn.Call(t.Context(), contract.MethodGet, contract.Get{Key: "k"}, &got)
	return got.Text, err
}

func TestWhatAConnectionLoadsIsItsOwn(t *testing.T) {
	l, err := remote.Listen("127.0.0.1:0")
	require.NoError(t, err)
	server := Program{}.NewServer()
	defer server.Close()
	go server.Serve(l) //nolint:errcheck // dialling would fail
	conns := dialBoth(t, "http://"+l.Addr().String())

	loadText(t, conns[0], "first")
	_, err = getText(t, conns[1])
	assert.ErrorContains(t, err, "nothing is loaded")
	loadText(t, conns[1], "second")
	for i, want := range []string{"first", "second"} {
		got, err := getText(t, conns[i])
		assert.NoError(t, err)
		assert.Equal(t, want, got)
	}
	assert.Error(t, conns[0].Call(t.Context(), contract.MethodListen, nil, nil))
}

func TestTheDriverGetsOverTheNetworkWhatItLoaded(t *testing.T) {
	near, far := transport.Memory()
	go Program{}.Serve(t.Context(), far) //nolint:errcheck // the calls would fail
	driver := peer.New(near, peer.Options{})
	defer driver.Close()
	var listening contract.Listening
	require.NoError(t, driver.Call(t.Context(), contract.MethodListen, nil, &listening))
	loadText(t, driver, "loaded")
	for _, conn := range dialBoth(t, listening.URL) {
		got, err := getText(t, conn)
		assert.NoError(t, err)
		assert.Equal(t, "loaded", got)
	}
}
