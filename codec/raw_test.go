package codec_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/sonic"
)

// checkRaw tries raw alone, where its type shows, and where an interface hides
// it, because sonic checks each in a different way.
func checkRaw(t *testing.T, c codec.Codec, raw json.RawMessage) {
	for i, v := range []any{raw, []json.RawMessage{raw, raw}, []any{raw, raw}} {
		out, err := c.Append([]byte("kept"), v)
		if (err == nil) != json.Valid(raw) {
			t.Fatalf("%q in a %T: %q, %v", raw, v, out, err)
		}
		if err != nil {
			require.Equal(t, "kept", string(out))
			continue
		}
		var compact bytes.Buffer
		require.NoError(t, json.Compact(&compact, raw))
		want := string([]rune(compact.String())) // with U+FFFD for each bad byte
		if i > 0 {
			want = "[" + want + "," + want + "]"
		}
		require.Equal(t, "kept"+want, string(out))
	}
}

const rawSample = `{"a b":[1,-2.5e+3,true,false,null,{},[]],"c": {"d":"\"\u00e9\\"}}`

func TestRawJSONAfterAnyOneEdit(t *testing.T) {
	each(t, func(t *testing.T, c codec.Codec) {
		for i := range len(rawSample) + 1 {
			checkRaw(t, c, []byte(rawSample[:i]))
			checkRaw(t, c, []byte(rawSample[i:]))
			for _, edit := range ` ,:"[]{}01e.-\x` + "\x00\v\n" {
				checkRaw(t, c, []byte(rawSample[:i]+string(edit)+rawSample[i:]))
				checkRaw(t, c, []byte(rawSample[:i]+string(edit)+rawSample[min(i+1, len(rawSample)):]))
			}
		}
	})
}

// Vector code treats the end of its input apart, so each length is a case.
func TestRawJSONThatEndsAtEveryLength(t *testing.T) {
	each(t, func(t *testing.T, c codec.Codec) {
		for n := range 140 {
			for _, end := range []string{``, `"`, `\`, `\"`, `\\"`, `\u12"`, "\n\"", `",1`} {
				checkRaw(t, c, []byte(`"`+strings.Repeat("x", n)+end))
			}
			for _, end := range []string{``, `.`, `.5`, `e`, `e+`, `e1`, `-`, `.5.5`, `,1`} {
				checkRaw(t, c, []byte(strings.Repeat("1", n)+end))
			}
		}
	})
}

func TestDeepRawJSON(t *testing.T) {
	each(t, func(t *testing.T, c codec.Codec) {
		raw := strings.Repeat("[", 5000) + strings.Repeat("]", 5000)
		out, err := c.Append([]byte("kept"), []json.RawMessage{[]byte(raw)})
		require.NoError(t, err)
		assert.Equal(t, "kept["+raw+"]", string(out))
	})
}

func TestBrokenRawJSONIsNotQuoted(t *testing.T) {
	each(t, func(t *testing.T, c codec.Codec) {
		for _, raw := range []string{`{"SECRET"`, `"SECRET\x"`} {
			_, err := c.Append(nil, []json.RawMessage{[]byte(raw)})
			require.Error(t, err)
			assert.NotContains(t, err.Error(), "SECRET")
		}
	})
}

func FuzzSonicRawJSON(f *testing.F) {
	f.Add([]byte(rawSample))
	f.Fuzz(func(t *testing.T, raw []byte) {
		checkRaw(t, sonic.New(), append([]byte{}, raw...)) // nil would be null
	})
}

// Each string is left open, so that the second's quote would close the first.
func TestBrokenRawJSONDoesNotJoinUp(t *testing.T) {
	each(t, func(t *testing.T, c codec.Codec) {
		for n := range 140 {
			first := []byte(`"` + strings.Repeat("x", n))
			between := []byte(strings.Repeat("1", 1+n%40))
			for _, rest := range []string{strings.Repeat(" ", n), strings.Repeat(" ", 32), "," + strings.Repeat("1", n)} {
				for _, lead := range []string{`"`, "\n\""} {
					for _, first := range [][]byte{first, first[:min(len(first), 33)]} {
						out, err := c.Append(nil, []json.RawMessage{first, between, []byte(lead + rest)})
						require.Error(t, err, "%s", out)
					}
				}
			}
		}

		alike := `"a, ",` + strings.Repeat("1", 40)
		out, err := c.Append(nil, []json.RawMessage{[]byte(`[` + alike + `]`)})
		require.NoError(t, err)
		assert.Equal(t, `[[`+alike+`]]`, string(out))
	})
}
