//go:build go1.27 && goexperiment.jsonv2

package strategies_test

import (
	"encoding/json"
	"encoding/json/jsontext"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/peer"
)

// Each of these hides its password from encoding/json, by a hook that Go 1.26 does not call.
type (
	redacted          struct{ Password string }
	redactedByAddress struct{ Password string }
	redactedText      struct{ Password string }
	redactedKey       int
	// halfRedacted shows it to a codec that calls the older of its hooks.
	halfRedacted struct{ redacted }
)

func (redacted) MarshalJSONTo(e *jsontext.Encoder) error { return e.WriteToken(jsontext.String("***")) }

func (*redactedByAddress) MarshalJSONTo(e *jsontext.Encoder) error {
	return redacted{}.MarshalJSONTo(e)
}
func (redactedText) AppendText(b []byte) ([]byte, error) { return append(b, "***"...), nil }
func (redactedKey) AppendText(b []byte) ([]byte, error)  { return append(b, "***"...), nil }
func (h halfRedacted) MarshalJSON() ([]byte, error)      { return json.Marshal(h.Password) }

type redactedMeta map[string]any

func (redactedMeta) MarshalJSONTo(e *jsontext.Encoder) error { return e.WriteValue([]byte(`{}`)) }

func TestAStampDoesNotGoAroundANewHook(t *testing.T) {
	stamp := peer.Stamp{Key: "k", Value: 1}
	stamped, err := stamp.Apply(codec.Std(), map[string]any{"_meta": redactedMeta{"password": "hunter2"}})
	require.NoError(t, err)
	got, err := json.Marshal(stamped)
	require.NoError(t, err)
	assert.JSONEq(t, `{"_meta":{}}`, string(got))
}

type embedding struct {
	Rest map[string]any `json:",embed"`
}

func TestNewHooksAreCalledOrRefused(t *testing.T) {
	secret := redacted{"hunter2"}
	values := []any{struct{ User redacted }{secret}, []redactedByAddress{{"hunter2"}}, struct{ Users []halfRedacted }{}, []embedding{{map[string]any{"k": 1}}}}
	for _, part := range []any{
		secret, &secret, &redactedByAddress{"hunter2"}, redactedText{"hunter2"}, map[redactedKey]int{1234: 1}, halfRedacted{secret},
	} {
		deep := part
		for range 1200 {
			deep = []any{deep}
		}
		meta := map[string]any{"user": part}
		values = append(values, part, deep, meta, map[int][1]any{1: {&part}},
			&acp.ListSessionsResponse{Sessions: []acp.SessionInfo{{}, {Meta: meta}}})
	}
	for _, v := range values {
		want, err := json.Marshal(v)
		require.NoError(t, err)
		require.NotContains(t, string(want), "hunter2")
		for _, c := range allCodecs {
			got, err := c.Append(nil, v)
			if err == nil {
				assert.True(t, sameJSON(want, got), "%s: %T: %.100s", c.Name(), v, got)
			} else {
				assert.Regexp(t, `sonic cannot write|goccy cannot write .*(redacted(Text|Key)|embedding)`, err.Error(), "%s: %T", c.Name(), v)
			}
			assert.NoError(t, agreement(c, v, got, err == nil), "%s: %T", c.Name(), v)
		}
	}
}
