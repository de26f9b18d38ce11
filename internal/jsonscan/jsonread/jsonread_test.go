package jsonread

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzReader(f *testing.F) {
	for _, seed := range []string{
		` { "a" : [ 1 , -2.5e3 , true , false , null ] , "" : { } , "a\n" : "b\t" } `,
		`["\"", "\\", "\\\"\"x", "\/\b\f\n\r\t", "\u0022"]`,
		`["\ud83d\ude00", "\ud83d", "\ude00\ud83d\u0041", "\ud83d\\", "\u00e9é"]`,
		"{\"\xff\":\"\xe2\x82\\n\xed\xa0\x80\"}",
		`{"a":1,"a":2}`, `0`, `[[],[[]]]`, `[1,]`, `"`, ``,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := New(data)
		require.Equal(t, json.Valid(data), err == nil)
		if err != nil {
			return
		}
		var want any
		d := json.NewDecoder(bytes.NewReader(data))
		d.UseNumber()
		require.NoError(t, d.Decode(&want))

		skipper := *r
		skipper.Skip()
		require.Empty(t, bytes.TrimSpace(skipper.rest))
		require.Equal(t, want, r.Verbatim())
	})
}

func TestAnyKeepsNumbersExact(t *testing.T) {
	r, err := New([]byte(`[-9223372036854775808, 9223372036854775808, 2.0, 1E2, 1e400]`))
	require.NoError(t, err)
	assert.Equal(t, []any{int64(-1 << 63), json.Number("9223372036854775808"), 2.0, 100.0, json.Number("1e400")}, r.Any())
}
