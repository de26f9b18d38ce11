package jsonscan_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

type member struct{ name, value string }

// membersByStd returns the members of a valid object, in order.
func membersByStd(t *testing.T, object []byte) (all []member) {
	dec := json.NewDecoder(bytes.NewReader(object))
	_, err := dec.Token()
	require.NoError(t, err)
	for dec.More() {
		name, err := dec.Token()
		require.NoError(t, err)
		var value json.RawMessage
		require.NoError(t, dec.Decode(&value))
		all = append(all, member{name.(string), string(value)})
	}
	return all
}

func FuzzScan(f *testing.F) {
	for _, seed := range []string{
		``, ` `, `{}`, `[]`, `null`, `tru`, `-0.1e+5`, `01`, `1.`, `-`, `1E`, `"\ud800\u00e9\/"`, `"\u12g4"`, "\"\x1f\"", "\"\xff\"",
		` {"a" : [1, {"b":false}] , "\u0061":"a long string, with \"escapes\" past a word" , "id":7} `, `{"a":1,}`, `[1,]`, `{"a"}`, `{} x`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		valid := json.Valid(data)
		require.Equal(t, valid, jsonscan.Check(data) == nil)

		var got []member
		err := jsonscan.Members(data, func(name, value []byte) { got = append(got, member{string(name), string(value)}) })
		if value := jsonscan.Lookup(data, "id"); value != nil {
			require.True(t, json.Valid(value))
		}
		switch {
		case !valid:
			require.Error(t, err)
			require.NotErrorIs(t, err, jsonscan.ErrNotObject)
			return
		case bytes.TrimSpace(data)[0] != '{':
			require.ErrorIs(t, err, jsonscan.ErrNotObject)
			return
		}
		require.NoError(t, err)
		require.Equal(t, membersByStd(t, data), got)

		seen := map[string]bool{}
		for _, m := range got {
			if !seen[m.name] {
				require.Equal(t, m.value, string(jsonscan.Lookup(data, m.name)))
			}
			seen[m.name] = true
		}
	})
}

// Strings are scanned a word at a time, so each byte is tried at each place in a word.
func TestEveryByteAtEveryOffset(t *testing.T) {
	for offset := 1; offset < 18; offset++ {
		for c := range 256 {
			for _, filler := range []string{"a", "!", "#", "]", "\x80"} {
				data := []byte(`"` + strings.Repeat(filler, 24) + `"`)
				data[offset] = byte(c)
				require.Equal(t, json.Valid(data), jsonscan.Check(data) == nil, "%q", data)
			}
		}
	}
}

func TestDepth(t *testing.T) {
	for open, shut := range map[string]string{"[": "]", `{"a":`: "}"} {
		nest := func(n int) []byte { return []byte(strings.Repeat(open, n) + "0" + strings.Repeat(shut, n)) }
		assert.NoError(t, jsonscan.Check(nest(jsonscan.MaxDepth)))
		assert.ErrorIs(t, jsonscan.Check(nest(jsonscan.MaxDepth+1)), jsonscan.ErrTooDeep)
	}
}

func TestErrorsSayWhere(t *testing.T) {
	assert.EqualError(t, jsonscan.Check([]byte(`{"a":x}`)), "invalid JSON at byte 6")
	assert.EqualError(t, jsonscan.Check([]byte(`{"a":"x`)), "unexpected end of JSON")
}

func TestLookingStopsAtTheMember(t *testing.T) {
	head := []byte(`{"meta":{"id":1},"id":2,"result":not JSON`)
	assert.Equal(t, "2", string(jsonscan.Lookup(head, "id")))
	assert.Nil(t, jsonscan.Lookup(head, "result"))
}

func TestScanningDoesNotAllocate(t *testing.T) {
	data := []byte(`{"a":[1,2.5,{"b":"c\n"}],"d":null}`)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		_ = jsonscan.Members(data, func(_, _ []byte) {})
		jsonscan.Lookup(data, "d")
	}))
}

func TestTooDeepInside(t *testing.T) {
	for _, depth := range []int{1, 2, jsonscan.MaxDepth - 1} {
		for _, leaf := range []string{"", ` "]\"[[[{" `} {
			data := []byte(strings.Repeat("[", depth) + leaf + strings.Repeat("]", depth))
			assert.False(t, jsonscan.TooDeepInside(data, jsonscan.MaxDepth-depth), "%d levels around %q", depth, leaf)
			assert.True(t, jsonscan.TooDeepInside(data, jsonscan.MaxDepth-depth+1), "%d levels around %q", depth, leaf)
		}
	}
}
