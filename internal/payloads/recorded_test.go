package payloads

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/acp-bench/acp-bench/internal/contract"
)

func TestVerifyCall(t *testing.T) {
	p := Payload{Method: "session/cancel", Form: contract.Notification, JSON: []byte(`{"sessionId":"s"}`)}
	const right = `{"method":"session\/cancel","params":{"sessionId":"s"},"jsonrpc":"2.0"}`
	assert.NoError(t, p.Verify([]byte(right)))
	for frame, want := range map[string]string{
		`{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":"t"}}`:        "params.sessionId",
		`{"jsonrpc":"2.0","method":"session/cancel"}`:                                   "params",
		`{"jsonrpc":"2.0","method":"session/close","params":{"sessionId":"s"}}`:         "its method",
		`{"jsonrpc":"2.0","id":1,"method":"session/cancel","params":{"sessionId":"s"}}`: "a notification none",
		`{"jsonrpc":"2.0","id":1,"result":{"sessionId":"s"}}`:                           "its method",
		`null`: "not a JSON object",
	} {
		assert.ErrorContains(t, p.Verify([]byte(frame)), want, frame)
	}
	p.Form = contract.Request
	assert.ErrorContains(t, p.Verify([]byte(right)), "must have an id")
}
