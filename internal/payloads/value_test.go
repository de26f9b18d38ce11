package payloads

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/direct"
	"github.com/acp-bench/acp-bench/codec/goccy"
	"github.com/acp-bench/acp-bench/codec/sonic"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/jsonscan/jsondiff"
	"github.com/acp-bench/acp-bench/internal/matrix"
)

var codecs = []codec.Codec{codec.Std(), goccy.New(), sonic.New(), direct.New()}

func TestValue(t *testing.T) {
	for name, tc := range map[string]struct {
		method string
		form   contract.Form
		json   string
		want   any
	}{
		"untyped": {"_x/y", contract.Plain, `[9007199254740993, 1.0, 1e2, "a", null, {}, []]`,
			[]any{int64(9007199254740993), 1.0, 100.0, "a", nil, map[string]any{}, []any{}}},
		"out of range": {"", contract.Plain, `[18446744073709551616, 1e999]`,
			[]any{json.Number("18446744073709551616"), json.Number("1e999")}},
		"typed": {acp.MethodReadTextFile, contract.Sealed, `{"content":"x","_meta":{"n":[1,0.5]}}`,
			&acp.ReadTextFileResponse{Content: "x", Meta: map[string]any{"n": []any{int64(1), 0.5}}}},
		"_meta in a union": {acp.MethodRequestPermission, contract.Plain, `{"outcome":{"outcome":"selected","optionId":"a","_meta":{"n":1}}}`,
			&acp.RequestPermissionResponse{Outcome: acp.SelectedPermissionOutcome{
				OptionID: "a", Meta: map[string]any{"n": int64(1)},
			}.AsRequestPermissionOutcome()}},
		"null result":  {acp.MethodWriteTextFile, contract.Plain, ` null`, nil},
		"notification": {acp.MethodCancel, contract.Plain, `{}`, map[string]any{}},
		"preencoded":   {acp.MethodReadTextFile, contract.Preencoded, `{"content": 1}`, json.RawMessage(`{"content": 1}`)},
		"error data":   {acp.MethodReadTextFile, contract.ErrorData, `{"content":1}`, map[string]any{"content": int64(1)}},
	} {
		assert.Equal(t, tc.want, value(t, Payload{Method: tc.method, Form: tc.form, JSON: []byte(tc.json)}), name)
	}
}

func TestValueRefuses(t *testing.T) {
	for want, p := range map[string]Payload{
		"unexpected end of JSON": {},
		"invalid JSON at byte 2": {Form: contract.Preencoded, JSON: []byte(`{]`)},
		`unknown form "odd"`:     {Form: "odd", JSON: []byte(`1`)},
		"not a result of session/list: sessions[0].cwd: want a string, got a number": {
			Method: acp.MethodListSessions, JSON: []byte(`{"sessions":[{"cwd":1}]}`),
		},
	} {
		_, err := p.Value()
		assert.ErrorContains(t, err, want)
	}
}

// Were one codec to write fewer bytes, it would be doing less work.
func TestEveryCodecWritesTheSameAmount(t *testing.T) {
	for _, shape := range Names(Shapes) {
		p := generate(t, shape, 100*matrix.KB, 1)
		if p.Form == contract.FailEarly || p.Form == contract.FailLate {
			continue
		}
		for _, c := range codecs {
			out, err := c.Append(nil, value(t, p))
			require.NoError(t, err)
			assert.Equal(t, len(p.JSON), len(out), "%s under %s", shape, c.Name())
			assert.NoError(t, jsondiff.Compare("result", p.JSON, out), "%s under %s", shape, c.Name())
		}
	}
}

// A tripwire notes that an encoder got as far as it.
type tripwire struct{ reached *bool }

func (w tripwire) MarshalJSON() ([]byte, error) {
	*w.reached = true
	return []byte("0"), nil
}

func TestFailingShapesFailWhereTheySay(t *testing.T) {
	for shape, late := range map[matrix.Shape]bool{matrix.FailEarly: false, matrix.FailLate: true} {
		for _, c := range codecs {
			v := value(t, generate(t, shape, matrix.KB, 1))
			_, err := c.Append(nil, v)
			require.Error(t, err, "%s under %s", shape, c.Name())

			var first, last bool
			for _, element := range v.([]any) {
				if object, ok := element.(map[string]any); ok {
					items := object["diagnostics"].([]any)
					items[0], items[len(items)-1] = tripwire{&first}, tripwire{&last}
				}
			}
			_, err = c.Append(nil, v)
			require.Error(t, err)
			assert.Equal(t, []bool{late, late}, []bool{first, last}, "%s under %s", shape, c.Name())
		}
	}
}
