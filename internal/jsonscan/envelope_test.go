package jsonscan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

func TestReadEnvelope(t *testing.T) {
	var others []member
	e, err := jsonscan.ReadEnvelope([]byte(`{"params":{"id":1},"dir":"in","\u0069d":"a","method":"m"}`), func(name, value []byte) {
		others = append(others, member{string(name), string(value)})
	})
	require.NoError(t, err)
	assert.Equal(t, jsonscan.Envelope{ID: []byte(`"a"`), Method: []byte(`"m"`), Params: []byte(`{"id":1}`)}, e)
	assert.Equal(t, []member{{"dir", `"in"`}}, others)

	frame := []byte(`{"jsonrpc":"2.0","id":1,"method":null,"result":{}}`)
	assert.Zero(t, testing.AllocsPerRun(10, func() { e, _ = jsonscan.ReadEnvelope(frame, nil) }))
	assert.True(t, e.IsReply())
}

func TestPeekEnvelope(t *testing.T) {
	for frame, want := range map[string]jsonscan.Envelope{
		`{"meta":{"id":1},"id":2,"result":not JSON`: {ID: []byte("2"), Result: []byte("not JSON")},
		`{"result":{"id":1},"id":2}`:                {ID: []byte("2"), Result: []byte(`{"id":1}`)},
		`{"id":2,"error":null,"result":[`:           {ID: []byte("2"), Error: []byte("null"), Result: []byte("[")},
		`{"method":"m","params":not JSON`:           {Method: []byte(`"m"`)},
		`[{"id":2}]`:                                {},
	} {
		assert.Equal(t, want, jsonscan.PeekEnvelope([]byte(frame)), frame)
	}
}

func TestReadReply(t *testing.T) {
	r, err := jsonscan.ReadReply([]byte(`{"jsonrpc":"2.0","id":"\u0061","error":{"code":-1,"message":"","data":[1]}}` + "\n"))
	require.NoError(t, err)
	assert.Equal(t, -1, r.Code)
	assert.Equal(t, "[1]", string(r.Data))
	assert.Equal(t, jsonscan.IDKey([]byte(`"a"`)), jsonscan.IDKey(r.ID))
	assert.NotEqual(t, jsonscan.IDKey([]byte(`"1"`)), jsonscan.IDKey([]byte(`1`)))

	_, err = jsonscan.ReadReply([]byte(`{"jsonrpc":"2.0","id":1,"method":"m"}`))
	assert.ErrorIs(t, err, jsonscan.ErrNotReply)

	for _, frame := range []string{
		`[]`,
		`{"id":1,"result":1}`,
		`{"jsonrpc":2.0,"id":1,"result":1}`,
		`{"jsonrpc":"2.0","result":1}`,
		`{"jsonrpc":"2.0","id":1}`,
		`{"jsonrpc":"2.0","id":1,"id":1,"result":1}`,
		`{"jsonrpc":"2.0","id":1,"result":"` + "\xff" + `"}`,
		`{"jsonrpc":"2.0","id":1,` + "\n" + `"result":1}`,
		`{"jsonrpc":"2.0","id":1,"result":1,"error":null}`,
		`{"jsonrpc":"2.0","id":1,"error":"boom"}`,
		`{"jsonrpc":"2.0","id":1,"error":{"code":1.5,"message":""}}`,
		`{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":null}}`,
		`{"jsonrpc":"2.0","id":1,"error":{"code":1,"code":2,"message":""}}`,
	} {
		_, err := jsonscan.ReadReply([]byte(frame))
		assert.Error(t, err, frame)
		assert.NotErrorIs(t, err, jsonscan.ErrNotReply, frame)
	}
}
