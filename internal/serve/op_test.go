package serve

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/peer"
)

// recorded are results that real peers send, and that no generated shape has.
var recorded = []payloads.Payload{
	{Method: acp.MethodLoadSession, JSON: []byte(`null`)},
	{Method: acp.MethodReadTextFile, JSON: []byte(`{"content":"x","_meta":{"mtimeNs":1766672640123456789}}`)},
	{Method: acp.MethodReadTextFile, JSON: []byte(`{"content":"x","_meta":null,"Content":"y","extra":1}`)},
	{Method: acp.MethodRequestPermission, JSON: []byte(`{"outcome":{"outcome":"selected","optionId":"a"}}`)},
	{Method: acp.MethodListSessions, JSON: []byte(`{}`)},
	{JSON: []byte(`[-9007199254740993,123456789012345678901234567890]`)},
	{JSON: []byte(`9007199254740993`)},
	{JSON: []byte(`"text"`)},
	{JSON: []byte(`null`)},
	{Form: contract.ErrorData, JSON: []byte(`{"at":1766672640123456789}`)},
	{Form: contract.ErrorData, JSON: []byte(`null`)},
}

func TestEveryContenderGivesTheRightReply(t *testing.T) {
	all := recorded
	for _, shape := range payloads.Names(payloads.Shapes) {
		for _, size := range []matrix.Size{matrix.MinSize, matrix.KB} {
			p, err := payloads.Generate(shape, size, 1)
			require.NoError(t, err)
			all = append(all, p)
		}
	}
	full, err := matrix.PresetNamed("full", catalog.Builtin.Axes())
	require.NoError(t, err)
	for _, c := range full.Contenders(matrix.Selection{}) {
		strategy, codec, err := catalog.Builtin.Lookup(c)
		if err != nil {
			continue // sonic, where it would fall back
		}
		opts := peer.Options{Strategy: strategy, Codec: codec}
		for _, path := range []matrix.Path{matrix.Encode, matrix.Wrap, matrix.Memory} {
			for _, payload := range all {
				held, err := Hold(payload, opts)
				require.NoError(t, err)
				p, err := NewPeer(path, opts)
				require.NoError(t, err)
				op := p.Op(held)
				assert.NoError(t, payload.Verify(op.Sample()), "%s on %s: %.100s", c, path, payload.JSON)
				assert.NoError(t, op.Try(), "%s on %s: %.100s", c, path, payload.JSON)
				p.Close()
			}
		}
	}
}

func TestHasLongNumber(t *testing.T) {
	for data, want := range map[string]bool{
		`{"n":999999999999999}`:         false,
		`{"n":9007199254740993}`:        true,
		`[1,-9007199254740993]`:         true,
		`[0.12345678901234567]`:         false,
		`["sess_1234567890123456","x"]`: false,
	} {
		assert.Equal(t, want, hasLongNumber([]byte(data)), data)
	}
}
