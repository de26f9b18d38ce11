package peer_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/peer"
)

func addEnvelopes(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"m","params":{"id":2,"s":"}\",\\"}}`,
		`{"params":[[{"method":0}]], "\u006dethod" : "a\n" , "jsonrpc":"2\u002e0", "i\u0064" : "x y" }`,
		`{"jsonrpc":"2.0","method":"m"}`,
		`{"result":null,"id":null}`,
		`{"id":-1e3,"error":{"code":1,"message":"m","data":[]}}`,
		`{"id":1,"result":1,"error":null}`,
		`{"id":1,"method":null,"result":1}`,
		`{"id":1,"result":1,"error":{"code":1}}`,
		`{"id":[1],"method":"m","jsonrpc":"2.0"}`,
		`{"id":` + strings.Repeat(" ", 2000) + `5,"result":0}`,
		`{"id":1}`, `{"id":1,"result":`, `[{"id":1}]`, `7`, ``,
	} {
		f.Add([]byte(seed))
	}
}

// members is a frame as encoding/json reads it. It is nil if that is not an object.
type members map[string]json.RawMessage

func membersOf(frame []byte) (m members) {
	if json.Unmarshal(frame, &m) != nil {
		return nil
	}
	return m
}

func (m members) text(name string) (s string) {
	_ = json.Unmarshal(m[name], &s)
	return s
}

// id is "" if there is none that could be sent back.
func (m members) id() string {
	if id := m["id"]; id != nil && utf8.Valid(id) && strings.ContainsRune(`"n-0123456789`, rune(id[0])) {
		return string(id)
	}
	return ""
}

func (m members) isReply() bool {
	method := string(m["method"])
	return (method == "" || method == "null" || method == `""`) && (m["result"] != nil || m["error"] != nil)
}

func (m members) isRequest() bool {
	return m.text("jsonrpc") == "2.0" && m.text("method") != "" && (m["id"] == nil || m.id() != "")
}

func orNull(id string) string {
	if id == "" {
		return "null"
	}
	return id
}

func FuzzParse(f *testing.F) {
	addEnvelopes(f)
	f.Fuzz(func(t *testing.T, frame []byte) {
		m, want := peer.Message{Frame: frame}, membersOf(frame)
		err := m.Parse()
		bad, _ := errors.AsType[*peer.FrameError](err)
		require.Equal(t, err == nil, bad == nil, "every error is a FrameError")

		switch {
		case want.isRequest():
			require.NoError(t, err)
			require.Equal(t, want.id(), m.ID.String())
			require.Equal(t, want.text("method"), m.Method)
			require.Equal(t, want["params"], m.Body.JSON)
		case want.isReply() && err == nil:
			require.Equal(t, orNull(want.id()), m.ID.String())
			require.Empty(t, m.Method)
			require.Equal(t, want["error"] != nil && string(want["error"]) != "null", m.Error != nil)
			if m.Error == nil {
				require.Equal(t, want["result"], m.Body.JSON)
			}
		case want.isReply():
			require.NotNil(t, want["error"], "a plain result is always usable")
			require.True(t, bad.Answer.IsZero(), "a reply is never answered")
			require.Equal(t, orNull(want.id()), bad.Call.String())
		case json.Valid(frame):
			require.Error(t, err)
			require.Equal(t, peer.CodeInvalidRequest, bad.Err.Code)
			require.Equal(t, orNull(want.id()), bad.Answer.String())
		default:
			require.Error(t, err)
			if !strings.Contains(err.Error(), "deeper than") {
				require.Equal(t, peer.CodeParse, bad.Err.Code)
				require.Equal(t, "null", bad.Answer.String())
			}
		}
	})
}

// FuzzSniff holds the reading of frames that are too long to parse to encoding/json's.
func FuzzSniff(f *testing.F) {
	addEnvelopes(f)
	f.Fuzz(func(t *testing.T, frame []byte) {
		bad, want := peer.Oversized(bytes.NewReader(frame)), membersOf(frame)
		require.NotEqual(t, bad.Answer.IsZero(), bad.Call.IsZero(), "exactly one side is told")
		id := []byte(bad.Answer.String() + bad.Call.String())
		require.True(t, json.Valid(id) && utf8.Valid(id) && !bytes.ContainsAny(id, "\r\n"), "the id %q can be sent", id)

		if want == nil || isAmbiguous(frame) || len(want["id"]) > 1000 {
			return
		}
		if want.isReply() && want.id() != "" {
			require.Equal(t, want.id(), bad.Call.String())
		} else {
			require.Equal(t, orNull(want.id()), bad.Answer.String())
		}
	})
}

// isAmbiguous reports whether a valid object has two ids, or is both request and
// reply. Sniffing stops at the first that it meets.
func isAmbiguous(frame []byte) bool {
	count := map[any]int{}
	dec := json.NewDecoder(bytes.NewReader(frame))
	for _, _ = dec.Token(); dec.More(); _ = dec.Decode(new(json.RawMessage)) {
		name, _ := dec.Token()
		count[name]++
	}
	return count["id"] > 1 || count["method"] > 0 && count["result"]+count["error"] > 0
}
