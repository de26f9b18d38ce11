package peer_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

func TestSendWithoutAConnection(t *testing.T) {
	var out bytes.Buffer
	to, opts := transport.Stream(strings.NewReader(""), &out), new(peer.Options)
	require.NoError(t, opts.Send(to, peer.ID{}, "tell", []int{1}))
	require.ErrorContains(t, opts.Send(to, peer.ID{}, "tell", make(chan int)), "cannot encode params")
	require.NoError(t, opts.Send(to, peer.IntID(7), "ask", nil))
	assert.Equal(t, `{"jsonrpc":"2.0","method":"tell","params":[1]}`+"\n"+`{"jsonrpc":"2.0","id":7,"method":"ask"}`+"\n", out.String())
}
