package traffic

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// hostForms write a line as hosts do, given a server's name, whether the client sent it, and the message.
var hostForms = map[string]func(server string, sent bool, frame string) string{
	"brackets": func(server string, sent bool, frame string) string {
		return fmt.Sprintf("2031-04-05T06:07:08Z [%s] [info] Message from %s: %s { metadata: undefined }", server, either(sent, "client", "server"), frame)
	},
	"arrows": func(server string, sent bool, frame string) string {
		return fmt.Sprintf("[06:07:08] [%s] [%s] %s", either(sent, "debug", "info"), server, either(sent, "--> ", "<-- ")+frame)
	},
	"compose": func(server string, sent bool, frame string) string {
		return fmt.Sprintf("%s  | [%s] %s", server, either(sent, "client -> server", "server -> client"), frame)
	},
	"two ends": func(server string, sent bool, frame string) string {
		return fmt.Sprintf("06:07:08.090 [%s] [debug] [%s] %s", server, either(sent, "editor -> server", "server -> editor"), frame)
	},
	"one tag": func(server string, sent bool, frame string) string {
		return fmt.Sprintf("[%s:%s] %s", server, either(sent, "stdin", "stdout"), frame)
	},
	"logfmt": func(server string, sent bool, frame string) string {
		return fmt.Sprintf("level=INFO server=%s msg=%q", server, either(sent, "wrote: ", "read: ")+frame+"\x00") // an escape that JSON lacks
	},
	"JSON": func(server string, sent bool, frame string) string {
		return fmt.Sprintf(`{"data":%q,"msg":%q,"server":%q}`, frame, either(sent, "sending", "received"), server)
	},
}

func either(first bool, a, b string) string { return map[bool]string{true: a, false: b}[first] }

// Neither the order nor the members of these replies tell their methods.
func TestServerAndDirectionSettleCollidingIDs(t *testing.T) {
	a, b, back := ask(client, 1, "_a"), ask(client, 1, "_b"), ask(agent, 1, "_back")
	c := conversation{a, b, back, a.gets(`[1]`), b.gets(`[1,2]`), back.gets(`[1,2,3]`)}
	for name, form := range hostForms {
		sum := summaryOf(t, c.lines(func(s sent) string {
			return form(either(s.method == "_b", "server-b", "notes"), s.from == client, s.frame())
		}))
		assert.Equal(t, c.truth(), sum.byMethod(), name)
		assert.Empty(t, sum.Warnings, name)
	}
}

func TestRetriedRequest(t *testing.T) {
	hello, ping := ask(client, 0, "initialize"), ask(client, 1, "ping")
	c := slices.Concat(slices.Repeat(conversation{hello}, 9), conversation{hello.gets(`{"protocolVersion":"1"}`), ping, ping, ping.gets(`{}`)})
	logs := []string{c.bare()}
	for _, form := range hostForms {
		logs = append(logs, c.lines(func(s sent) string { return form("notes", s.from == client, s.frame()) }))
	}
	for _, log := range logs {
		sum := summaryOf(t, log)
		assert.Equal(t, c.truth(), sum.byMethod())
		assert.Empty(t, sum.Warnings)
	}
}

func TestShortenedMessagesAreNotTimed(t *testing.T) {
	for _, mark := range []string{"...[1235 chars truncated]...", "… (truncated)", "... 80 more characters", "[TRUNCATED 12 bytes]"} {
		c := replies("fs/read_text_file", `{"content":"a`+mark+`z"}`, "terminal/output", `{"output":"truncated...","truncated":false}`)
		s := sampleOf(t, 1, c.bare()+`{"jsonrpc":"2.0","id":9,"result":{"tools":[{"name":"a`+mark+"\n")
		require.Len(t, s.Results, 1, mark)
		assert.Equal(t, "terminal/output", s.Traffic.Mix[0].Method)
		require.GreaterOrEqual(t, len(s.Warnings), 2, mark)
		assert.Contains(t, s.Warnings[0], string(Shortened))
		assert.Contains(t, s.Warnings[1], "shortened 1 message")
	}
}

func TestHAR(t *testing.T) {
	a, b, c, d := ask(client, 1, "_plain"), ask(client, 1, "_events"), ask(client, 1, "_encoded"), ask(client, 1, "_socket")
	all := conversation{a, a.gets(`[1]`), b, b.gets(`[1,2]`), c, c.gets(`"é"`), d, d.fails()}
	entry := func(request sent, content string) string {
		return fmt.Sprintf(`{"request":{"method":"POST","headers":[],"postData":{"text":%q}},"response":{"content":{%s}}}`, request.frame(), content)
	}
	entries := []string{
		entry(a, fmt.Sprintf(`"text":%q`, all[1].frame())),
		entry(b, fmt.Sprintf(`"text":%q`, "event: message\r\ndata: "+all[3].frame()+"\r\n\r\n")),
		entry(c, fmt.Sprintf(`"text":%q,"encoding":"base64"`, base64.StdEncoding.EncodeToString([]byte(all[5].frame())))),
		fmt.Sprintf(`{"_webSocketMessages":[{"type":"send","data":%q},{"type":"receive","data":%q}]}`, d.frame(), all[7].frame()),
	}
	sum := summaryOf(t, indent(`{"log":{"version":"1.2","entries":[`+strings.Join(entries, ",")+`]}}`))
	assert.Equal(t, all.truth(), sum.byMethod())
	assert.Empty(t, sum.Warnings)

	long := newScanner(strings.NewReader(`{"log":{"entries":[` + strings.Repeat(entries[0]+",", 99) + entries[0] + `]}}`))
	long.limit = 1000
	var l ledger
	assert.Len(t, slices.Collect(l.messages(long)), 200)
	assert.Empty(t, l.skips, "it is never held whole")
}

func TestScriptIsTheClientsPart(t *testing.T) {
	tool := func(id int, params string) sent { return sent{client, request, id, ToolsCall, params} }
	roots := ask(agent, 1, "roots/list")
	c := conversation{
		tool(1, `{"name":"a","arguments":1}`), roots, roots.gets(`{"roots":[]}`), tool(2, `{"name":"b"}`),
		tool(3, `{"name":"a","arguments":2}`), tool(4, `{"name":"b"}`), tool(5, `{"name":"c","arguments":"...[9 chars truncated]..."}`),
	}
	s, err := Recording{Files: save(t, c.bare())}.Script(t.Context(), nil)
	require.NoError(t, err)
	got := map[string]int{}
	for _, r := range s.Requests {
		got[r.Tool] = len(r.Params)
	}
	assert.Equal(t, map[string]int{"a": 2, "b": 1}, got)
	assert.Equal(t, map[string][]byte{"roots/list": []byte(`{"roots":[]}`)}, s.Answers)
}
