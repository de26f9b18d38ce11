package suite_test

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/check"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/suite"
)

// ownWords are the replies of an outside subject, which shares no code with the peer.
var ownWords = map[string]string{
	"result/plain":      `"result": { "ok": true }`,
	"result/text":       `"result": "\"\u0000\u2028\ud83e\udd16"`,
	"result/opaque":     `"error": {"code": -32603, "message": "not serializable"}`,
	"error/opaque-data": `"error": {"code": -32603, "message": "not serializable", "data": 7}`,
	"error/unprintable": `"error": {"code": -32603, "message": ""}`,
	"error/data":        `"error": {"code": -32002, "message": "no", "data": {"uri": "x"}}`,
	"error/plain":       `"error": {"code": -32603, "message": "boom"}`,
	"error/json-text":   `"error": {"code": -32603, "message": "no", "data": {"error": "{\"reason\":\"quota\"}"}}`,
	"error/nan-data":    `"error": {"code": -32603, "message": "NaN"}`,
	"error/validation":  `"error": {"code": -32602, "message": "no", "data": [{"loc": ["path"]}]}`,
	"own/BigInt":        `"result": "1"`,
	"alias/kept":        `"result": {"ok": true, "_meta": {"mine": 1}}`,
	"alias/kept-nested": `"result": {"kept": {"ok": true, "_meta": {"mine": 1}}}`,
	"alias/frozen":      `"result": {"ok": true}`,
	"alias/odd-meta":    `"result": {"ok": true, "_meta": 7}`,
	"extra/hook-once":   `"result": {"calls": 2}`,
}

// An exchange is a line that the outside subject has read, and its right answer.
type exchange struct {
	line, id, method, name string
	reply                  string // empty if none is due
}

// A quirk is what an outside subject writes in place of the right answer.
type quirk struct {
	say    func(x exchange) string
	caught map[string]string
}

func on(name string, say func(x exchange) string) func(exchange) string {
	return func(x exchange) string {
		if x.name == name {
			return say(x)
		}
		return x.reply
	}
}

func replacing(old, with string) func(exchange) string {
	return func(x exchange) string { return strings.Replace(x.reply, old, with, 1) }
}

// repeating says the reply that first matches again, before the one that then does.
func repeating(first, then string) func(exchange) string {
	var kept string
	return func(x exchange) string {
		if strings.Contains(x.line, then) {
			defer func() { kept = "" }()
			return kept + x.reply
		}
		if strings.Contains(x.line, first) {
			kept = x.reply
		}
		return x.reply
	}
}

var (
	atExit    string // what the outside subject writes once its input has ended
	hoard     []string
	lingering time.Duration // and how long it then lives

	quirks = map[string]quirk{
		"notifies": {say: func(x exchange) string { return `{"jsonrpc":"2.0","method":"log"}` + "\r\n\n" + x.reply }},
		"crashes": {
			on("result/opaque", func(exchange) string { exit(errors.New("Traceback\n\x1b[31mTypeError")); return "" }),
			map[string]string{"result/opaque": `the subject exited.*exit status 1.*stderr: Traceback\nstderr: \\x1b\[31mTypeError`},
		},
		"crashes after replying": {
			on("result/opaque", func(x exchange) string { fmt.Print(x.reply); os.Exit(3); return "" }),
			map[string]string{"result/opaque": `wanted: a result for the next request.*exit status 3`},
		},
		"prints a banner": {
			func(x exchange) string {
				if strings.HasPrefix(x.id, "9000") {
					return "Listening on stdio\n" + x.reply
				}
				return x.reply
			},
			map[string]string{"subject/start": `printed to stdout: Listening on stdio`},
		},
		"prints in a handler": {
			on("result/opaque", func(x exchange) string { return "\x1b[2Jdebug\n" + `{"level":"info"}` + "\n" + x.reply }),
			map[string]string{"result/opaque": `printed to stdout: \\x1b\[2Jdebug`},
		},
		"prints with no line ending": {
			on("result/opaque", func(x exchange) string { return "debug" + x.reply }),
			map[string]string{"result/opaque": `not a JSON object.*: debug`},
		},
		"prints as it ends": {
			func(x exchange) string { atExit = "bye\n"; return x.reply },
			map[string]string{"subject/stop": `printed to stdout: bye`},
		},
		"answers twice": {
			on("result/opaque", func(x exchange) string { return x.reply + x.reply }),
			map[string]string{"result/opaque": `answered twice`},
		},
		"answers hello twice": {
			repeating(`"id":900000001`, "result/opaque"),
			map[string]string{"subject/start": `answered twice`},
		},
		"answers again much later": {
			repeating("result/opaque", "_bench/unknown"),
			map[string]string{"result/opaque": `answered twice`},
		},
		"answers again with id null": {
			when(`"method":`+"\n", func(x exchange) string { atExit = x.reply; return x.reply }),
			map[string]string{"subject/stop": `never sent`},
		},
		"answers twice with id null": {
			when("42\n", func(x exchange) string { return x.reply + x.reply }), map[string]string{"wire/invalid": `.`},
		},
		"has one code for every bad line": {
			replacing("-32600", "-32700"),
			map[string]string{"wire/invalid": `wanted: error -32600.*sent: 42`},
		},
		"answers again as it ends": {
			on("result/plain", func(x exchange) string { atExit = x.reply; return x.reply }),
			map[string]string{"result/plain": `answered twice`},
		},
		"answers a notification": {
			func(x exchange) string {
				return cmp.Or(x.reply, errorIf(x.method == "_bench/unknown" || strings.Contains(x.method, "cancel"), "null", -32601))
			},
			map[string]string{"wire/unknown-method": `wanted: silence`},
		},
		"confuses its codes": {
			replacing("-32700", "-32603"),
			map[string]string{"wire/malformed": `wanted: error -32700`},
		},
		"owns up to the last resort": {
			replacing(`"data": 7`, `"data": {"late": true}`),
			map[string]string{"error/opaque-data": `not marked data.late`},
		},
		"leaves out a case that it must not": {
			replacing(`"result/opaque",`, ""),
			map[string]string{"result/opaque": `cannot be skipped`},
		},
		"garbles a guarantee": {
			replacing(`"calls": 2`, `"calls": NaN`),
			map[string]string{"extra/hook-once": `not a JSON object`},
		},
		"sends both":      {on("result/plain", replacing(`"result"`, `"error": null, "result"`)), plainWith(`both result and error`)},
		"sends neither":   {on("result/plain", replacing(`"result"`, `"value"`)), plainWith(`neither result nor error`)},
		"sends two":       {on("result/plain", replacing(`"result"`, `"result": 1, "result"`)), plainWith(`"result" twice`)},
		"sends no id":     {on("result/plain", replacing(`"id"`, `"ID"`)), plainWith(`with no id`)},
		"sends 1.0":       {on("result/plain", replacing(`"2.0"`, `"1.0"`)), plainWith(`without "jsonrpc":"2.0"`)},
		"sends Latin-1":   {on("result/plain", replacing(`"ok"`, "\"\xe9\"")), plainWith(`not UTF-8.*\\xe9`)},
		"sends two lines": {on("result/plain", replacing(`"ok"`, "\n\"ok\"")), plainWith(`not a JSON object`)},
		"sends a bare error": {
			on("result/plain", replacing(`"result": { "ok": true }`, `"error": "no"`)), plainWith(`integer code`),
		},
		"sends a flood": {
			on("result/plain", replacing(`true`, `"`+strings.Repeat("é", 1<<12)+`"`)), plainWith(`é …\d+ bytes… é[^\n]{0,60}$`),
		},
	}

	// These have tests of their own.
	otherQuirks = map[string]func(exchange) string{
		"correct": func(x exchange) string { return x.reply },
		"stalls": func(x exchange) string {
			switch x.name {
			case "result/text":
				time.Sleep(300 * time.Millisecond)
			case "result/opaque":
				return ""
			case "error/unprintable":
				fmt.Fprintln(os.Stderr, "waiting for a lock")
				time.Sleep(time.Hour)
			}
			return x.reply
		},
		"lingers": func(x exchange) string { lingering = time.Hour; return x.reply },
		"fills a cache": func(x exchange) string {
			if len(hoard) < 800 {
				hoard = append(hoard, x.reply)
			}
			return x.reply
		},
		"keeps a fifth of each reply": func(x exchange) string {
			hoard = append(hoard, strings.Clone(x.reply[:len(x.reply)/5]))
			return x.reply
		},
		"tires of a case": on("result/plain", func(x exchange) string {
			hoard = append(hoard, x.reply)
			return cmp.Or(errorIf(len(hoard) > 1, x.id, -32603), x.reply)
		}),
		"is a plain agent": func(x exchange) string {
			if x.method == "initialize" {
				return `{"jsonrpc":"2.0","id":` + x.id + `,"result":{"protocolVersion":1}}` + "\n"
			}
			return errorIf(true, x.id, -32601)
		},
		"tells of a failed notification as it ends": when("never-loaded", func(exchange) string {
			atExit = errorIf(true, "null", -32603)
			return ""
		}),
		"misspells a case":  replacing(`"error/data"`, `"error/Data"`),
		"crosses replies":   replacing(`"text":"3"`, `"text":"4"`),
		"drops a few bytes": replacing(`→`, ``),
		"fails to start":    func(exchange) string { exit(errors.New("no module named acp")); return "" },
	}
)

func plainWith(pattern string) map[string]string { return map[string]string{"result/plain": pattern} }

func errorIf(due bool, id string, code int) string {
	if !due {
		return ""
	}
	return fmt.Sprintf(`{"jsonrpc": "2.0", "id": %s, "error": {"code": %d, "message": "no"}}`+"\n", id, code)
}

// serveOutside answers one request at a time, and reads nothing while it writes.
func serveOutside(name string) error {
	say := otherQuirks[name]
	if say == nil {
		say = quirks[name].say
	}
	if say == nil {
		say = habits[name].say
	}
	kept := map[string]json.RawMessage{}
	for in := bufio.NewReader(os.Stdin); ; {
		line, err := in.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			fmt.Print(atExit)
			time.Sleep(lingering)
			return nil
		} else if err != nil {
			return err
		}
		fmt.Print(say(answer(line, kept)))
	}
}

func answer(line []byte, kept map[string]json.RawMessage) exchange {
	var m struct {
		ID, Result, Error json.RawMessage
		Method            string
		Params            struct {
			Name, Key string
			Value     json.RawMessage
		}
	}
	err := json.Unmarshal(line, &m)
	x := exchange{line: string(line), id: string(m.ID), method: m.Method, name: m.Params.Name}
	reply := func(member string) string { return `{"jsonrpc": "2.0", "id": ` + x.id + `, ` + member + "}\n" }
	switch {
	case errors.As(err, new(*json.SyntaxError)):
		x.reply = errorIf(len(bytes.TrimSpace(line)) > 0, "null", -32700)
	case m.Result != nil || m.Error != nil || m.Method != "" && m.ID == nil:
	case m.Method == "":
		x.reply = errorIf(true, "null", -32600)
	case m.Method == "_bench/hello":
		names, _ := json.Marshal(slices.Sorted(maps.Keys(ownWords)))
		x.reply = reply(`"result": {"contract": 1, "name": "own", "version": "1", "cases": ` + string(names) + `}`)
	case m.Method == "_bench/case":
		x.reply = reply(ownWords[x.name])
	case m.Method == "_bench/load":
		kept[m.Params.Key], x.reply = bytes.ToValidUTF8(m.Params.Value, []byte("\ufffd")), reply(`"result": {}`)
	case m.Method == "_bench/get":
		x.reply = reply(`"result": ` + cmp.Or(string(kept[m.Params.Key]), "null"))
	default:
		x.reply = errorIf(true, x.id, -32601)
	}
	return x
}

var quickCases = slices.DeleteFunc(append(suite.Cases(), "own/BigInt"), func(name string) bool {
	return name == "wire/large" || name == "wire/interleaved" || name == "extra/steady-memory"
})

var driversQuestions = []string{"extra/int64", "extra/drains", "extra/exits", "extra/line-feed"}

func TestOutsideSubjectPasses(t *testing.T) {
	t.Parallel()
	findings := checkAll(t, child(t, "outside", "correct"), matrix.Stdio, matrix.WS, matrix.Memory)
	for _, f := range findings {
		want := record.Skip
		switch {
		case f.Transport != "stdio":
			require.Contains(t, f.Detail, "does not list the path")
		case f.Case == "extra/steady-memory":
			continue // it has a test of its own
		case f.Case == "wire/lists":
		case f.Case == "extra/hook-once":
			want = record.Fail
		case ownWords[f.Case] != "" || slices.Contains(driversQuestions, f.Case) || strings.HasPrefix(f.Case, "wire/") || strings.HasPrefix(f.Case, "subject/"):
			want = record.Pass
		}
		require.Equal(t, want, f.Status, "%+v", f)
	}
	requireFailures(t, nil, findings)
}

func TestOwnWordsAreOnlyForOutsideSubjects(t *testing.T) {
	t.Parallel()
	s := child(t, "outside", "correct")
	s.Codec = matrix.NoCodec
	requireFailures(t, map[string]string{
		"result/opaque": `with data.details`, "error/unprintable": `<unprintable`, "result/text": `ufffd`, "result/nan": `cannot be skipped`,
		"error/plain": `with data {"details":"boom"}`,
	}, checkOnly(t, s, matrix.Stdio, 0, "result/opaque", "error/unprintable", "result/text", "result/nan", "error/plain"))
}

func TestQuirksFailTheirCase(t *testing.T) {
	for name, q := range quirks {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			findings := checkOnly(t, child(t, "outside", name), matrix.Stdio, 0, quickCases...)
			requireFailures(t, q.caught, findings)
			require.NotEqual(t, record.Skip, find(t, findings, "stdio", "wire/invalid").Status, "the rest should go on")
		})
	}
}

func TestHangsFailAndSlownessDoesNot(t *testing.T) {
	t.Parallel()
	findings := checkOnly(t, child(t, "outside", "stalls"), matrix.Stdio, 2*time.Second, quickCases...)
	requireFailures(t, map[string]string{
		"result/opaque":     `no reply in \d+s`,
		"error/unprintable": `no reply in \d+s.*stderr: waiting for a lock`,
	}, findings)
	require.Equal(t, record.Pass, find(t, findings, "stdio", "result/text").Status)
}

func TestKeptValuesAreCompared(t *testing.T) {
	for quirk, name := range map[string]string{"crosses replies": "wire/interleaved", "drops a few bytes": "wire/large"} {
		t.Run(quirk, func(t *testing.T) {
			t.Parallel()
			findings := checkOnly(t, child(t, "outside", quirk), matrix.Stdio, 0, name)
			requireFailures(t, map[string]string{name: `wanted: the result {"text":"`}, findings)
		})
	}
}

func TestInterleavedLeavesOutWhatHasFailed(t *testing.T) {
	t.Parallel()
	findings := checkOnly(t, child(t, "outside", "crashes"), matrix.Stdio, 0, "result/plain", "result/opaque", "wire/interleaved")
	requireFailures(t, quirks["crashes"].caught, findings)
}

func TestALateReplyFailsTheCasePlayedAlone(t *testing.T) {
	t.Parallel()
	s := child(t, "outside", "tells of a failed notification as it ends")
	findings := checkOnly(t, s, matrix.Stdio, 0, "wire/silent-notification")
	requireFailures(t, map[string]string{"wire/silent-notification": `silence`}, findings)
}

func TestAMisspeltCaseIsReported(t *testing.T) {
	t.Parallel()
	findings := checkOnly(t, child(t, "outside", "misspells a case"), matrix.Stdio, 0, "error/Data")
	require.Equal(t, record.Skip, find(t, findings, "stdio", "error/Data").Status)
	require.Len(t, check.Judge(findings, nil).Warnings(), 1)
}

func TestFailureToStart(t *testing.T) {
	for pattern, s := range map[string]driver.Spec{
		`exit status 1.*no module named acp`: child(t, "outside", "fails to start"),
		`acp-bench-no-such-program`:          {Command: []string{"acp-bench-no-such-program"}},
		`the command is empty`:               {},
	} {
		findings := checkAll(t, s)
		requireFailures(t, map[string]string{"subject/start": `cannot start: .*` + pattern, "subject/stop": `did not start`}, findings)
		require.Equal(t, record.Skip, find(t, findings, "stdio", "wire/ids").Status)
	}
}
