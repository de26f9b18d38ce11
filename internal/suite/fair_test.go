package suite_test

import (
	"cmp"
	"errors"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

// A habit is a way in which real peers differ from ours, for better or worse.
type habit struct {
	say    func(x exchange) string
	caught map[string]string // required cases that it fails
	no     []string          // cases that it fails, and need not pass
	strict string            // a case that a built-in contender would fail for it
}

func when(part string, say func(x exchange) string) func(exchange) string {
	return func(x exchange) string {
		if strings.Contains(x.line, part) {
			return say(x)
		}
		return x.reply
	}
}

func refusing(code int) func(exchange) string {
	return func(x exchange) string { return errorIf(true, x.id, code) }
}

func refusingAs(id string) func(exchange) string {
	return func(exchange) string { return errorIf(true, id, -32600) }
}

func onlyObjects(x exchange) string {
	if strings.Contains(x.line, "suite/falsy") && !strings.Contains(x.reply, `"result": {`) {
		return errorIf(true, x.id, -32603)
	}
	return x.reply
}

func dying(exchange) string { exit(errors.New("cannot code it")); return "" }

func stamping(x exchange) string {
	stamped := strings.Replace(x.reply, `"result": { "ok": true }`, `"result": {"ok": true, "_meta": {"by": 1}}`, 1)
	return strings.NewReplacer(`"result": {}`, `"result": {"_meta": {"by": 1}}`, `{"text":`, `{"_meta": {"by": 1}, "text":`,
		`"result": {"ok": true, "_meta": {"mine": 1`, `"result": {"ok": true, "_meta": {"by": 1, "mine": 1`).Replace(stamped)
}

var (
	initialized bool
	hellos      int // in a row

	habits = map[string]habit{
		"answers a batch with an array": {
			say: func(x exchange) string {
				if id := regexp.MustCompile(`^\[.*"id":(\d+)`).FindStringSubmatch(x.line); id != nil {
					return `[{"jsonrpc":"2.0","id":` + id[1] + `,"result":{}}]` + "\n"
				}
				return x.reply
			},
			strict: "wire/invalid",
		},
		"answers a batch with an empty array": {
			say:    when(`[{"jsonrpc"`, func(exchange) string { return "[]\n" + errorIf(true, "null", -32600) }),
			caught: map[string]string{"wire/invalid": `stdout: \[\]`},
		},
		"answers a blank line": {
			say: func(x exchange) string {
				return cmp.Or(x.reply, errorIf(strings.TrimSpace(x.line) == "", "null", -32700))
			},
			strict: "wire/blank",
		},
		"answers a blank line twice": {
			say: func(x exchange) string {
				return cmp.Or(x.reply, strings.Repeat(errorIf(strings.TrimSpace(x.line) == "", "null", -32700), 2))
			},
			caught: map[string]string{"wire/blank": `answered twice`},
		},
		"stamps a copy": {say: stamping, strict: "result/plain"},
		"wants initialize": {
			say: func(x exchange) string {
				if initialized = initialized || x.method == "initialize"; !initialized {
					return errorIf(true, x.id, -32600)
				}
				return x.reply
			},
			strict: "subject/start",
		},
		"has codes of its own": {
			say: replacing(`-32603, "message": "not serializable"}`, `-32000, "message": "not serializable"}`),
			no:  []string{"result/opaque"}, strict: "result/opaque",
		},
		"hides an error's text": {say: replacing("boom", "Internal error"), no: []string{"error/plain"}},
		"drops an error's data": {
			say:    when(`data"}`, refusing(-32002)),
			caught: map[string]string{"error/data": `with data {"uri":"x"}`, "error/opaque-data": `a refusal`, "error/nan-data": `a refusal`},
		},

		"rounds large ids":    {say: replacing(`"id": 9223372036854775806`, `"id": 9223372036854776000`), no: []string{"extra/int64"}},
		"rounds large values": {say: replacing(`:9007199254740993`, `:9007199254740992`), no: []string{"extra/int64"}},
		"rounds the largest id": {
			say: replacing(`"id": 9223372036854775807`, `"id": 9223372036854776000`), strict: "wire/ids",
		},
		"cuts ids to 32 bits": {
			say:    replacing(`"id": 9007199254740991`, `"id": 4294967295`),
			caught: map[string]string{"wire/ids": `never sent`},
		},
		"turns an id into a number": {
			say:    replacing(`"id": "7"`, `"id": 7`),
			caught: map[string]string{"wire/ids": `never sent.*sent: .*"id":"7"`},
		},
		"takes the first id that it sees": {
			say:    when(`{"id":1}`, func(x exchange) string { return strings.Replace(x.reply, x.id, "1", 1) }),
			caught: map[string]string{"wire/id-place": `never sent`},
		},
		"splits lines at U+2028": {
			say:    when("\u2028", func(exchange) string { return strings.Repeat(errorIf(true, "null", -32700), 2) }),
			caught: map[string]string{"wire/line-ends": `.`},
		},
		"takes false for nothing": {
			say:    replacing(`"result": false`, `"result": null`),
			caught: map[string]string{"wire/falsy": `wanted: the result false`},
		},
		"dies of a surrogate": {say: when(`\ud83d"}`, dying), caught: map[string]string{"wire/surrogate": `cannot code it`}},
		"dies of a bad byte":  {say: when("\xff", dying), caught: map[string]string{"wire/bad-utf8": `cannot code it`}},
		"echoes a bad byte":   {say: replacing("\ufffd", "\xff"), caught: map[string]string{"wire/bad-utf8": `not UTF-8`}},
		"loses the id of a surrogate": {
			say:    when(`\ud83d"}`, func(exchange) string { return errorIf(true, "null", -32603) }),
			caught: map[string]string{"wire/surrogate": `under its id`},
		},
		"cannot parse a bad byte": {
			say: func(x exchange) string { return cmp.Or(errorIf(!utf8.ValidString(x.line), "null", -32700), x.reply) },
		},

		"needs params": {
			say: func(x exchange) string {
				if x.method != "" && x.id != "" && !strings.Contains(x.line, `"params"`) {
					return dying(x)
				}
				return x.reply
			},
			caught: map[string]string{"wire/params": `cannot code it`},
		},
		"drops a request with an array of params": {
			say: when(`"params":[]`, refusingAs("null")), caught: map[string]string{"wire/params": `never sent`},
		},
		"cannot parse scalar params": {say: when(`"params":7`, refusingAs("null"))},
		"answers a response":         {say: when(`"error":{`, refusing(-32600)), caught: map[string]string{"wire/stray-response": `silence`}},
		"dies of a null response":    {say: when(`"id":null,"result"`, dying), caught: map[string]string{"wire/stray-response": `sent: .*"id":null`}},
		"logs a response":            {say: when(`"result":`, func(exchange) string { return `{"jsonrpc":"2.0","method":"log"}` + "\n" })},
		"tells of a failed notification": {
			say: when(`never-loaded`, refusingAs("null")), caught: map[string]string{"wire/silent-notification": `silence`},
		},
		"answers a cancellation": {
			say:    when(`"requestId":90`, func(exchange) string { return errorIf(true, "90", -32800) }),
			caught: map[string]string{"wire/cancel": `answered twice`},
		},
		"cancels what it never had": {
			say:    when(`"requestId":81`, func(exchange) string { return errorIf(true, "81", -32800) }),
			caught: map[string]string{"wire/cancel": `never sent`},
		},
		"strands a request that ACP cancelled": {
			say: when(`"id":82,`, func(exchange) string { return "" }), caught: map[string]string{"wire/cancel": `no reply`},
		},
		"has no list methods":       {say: when(`/list"`, dying)},
		"drops a cancelled request": {say: when(`"id":92,`, func(exchange) string { return "" })},
		"drops null members":        {say: replacing(`"a":null,`, ``), caught: map[string]string{"wire/nulls": `"a":null`}},
		"drops null elements":       {say: replacing(`[null,1,null]`, `[1]`), caught: map[string]string{"wire/nulls": `\[1\]`}},
		"reorders members":          {say: replacing(`{"a":null,"b":1}`, `{"b": 1.0, "a": null}`)},
		"turns NaN in data into null": {
			say:    on("error/nan-data", replacing(`-32603, "message": "NaN"`, `-32002, "message": "no", "data": {"value": null}`)),
			caught: map[string]string{"error/nan-data": `a refusal`},
		},
		"dies of its own validation": {say: on("error/validation", dying), caught: map[string]string{"error/validation": `cannot code it`}},
		"cannot word its validation": {say: on("error/validation", refusing(-32603))},
		"breaks a case of its own":   {say: on("own/BigInt", replacing(`"1"`, `1n`)), caught: map[string]string{"own/BigInt": `not a JSON object`}},
		"refuses a case of its own":  {say: on("own/BigInt", refusing(-1))},
		"misnames a case of its own": {say: replacing(`"own/BigInt"`, `"own/big int"`), caught: map[string]string{"subject/start": `own/big int`}},
		"returns only objects":       {say: onlyObjects, caught: map[string]string{"wire/falsy": `false`}},
		"says it returns only objects": {
			say: func(x exchange) string {
				return strings.Replace(onlyObjects(x), `"contract": 1`, `"object_results": true, "contract": 1`, 1)
			},
		},
		"says so, and drops false members": {
			say: func(x exchange) string {
				return strings.NewReplacer(`"contract": 1`, `"object_results": true, "contract": 1`, `"a":false,`, ``).Replace(x.reply)
			},
			caught: map[string]string{"wire/falsy": `"a":false`},
		},

		"stamps in place": {
			say:    replacing(`"mine": 1`, `"mine": 1, "by": 1`),
			caught: map[string]string{"alias/kept-nested": `"by": 1`},
		},
		"replaces _meta": {
			say:    on("alias/kept", replacing(`"mine"`, `"by"`)),
			caught: map[string]string{"alias/kept": `"mine":1`},
		},
		"cannot stamp a constant": {say: on("alias/frozen", refusing(-32603)), caught: map[string]string{"alias/frozen": `a result`}},
		"cannot stamp a number":   {say: on("alias/odd-meta", refusing(-32603)), caught: map[string]string{"alias/odd-meta": `"ok":true`}},

		"exits with requests in hand": {
			say: func(x exchange) string {
				if hellos++; x.method != "_bench/hello" {
					hellos = 0
				} else if hellos > 20 {
					os.Exit(0)
				}
				return x.reply
			},
			no: []string{"extra/drains"},
		},
		"ends lines as Windows does": {say: replacing("\n", "\r\n"), no: []string{"extra/line-feed"}},
	}
)

func TestHabitsAreJudgedFairly(t *testing.T) {
	for name, h := range habits {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := child(t, "outside", name)
			findings := checkOnly(t, s, matrix.Stdio, 0, quickCases...)
			requireFailures(t, h.caught, findings)
			for _, f := range findings {
				if f.Case != "extra/hook-once" && h.caught[f.Case] == "" {
					assert.Equal(t, slices.Contains(h.no, f.Case), f.Status == record.Fail, "%+v", f)
				}
				assert.Equal(t, f.Required && f.Status == record.Fail, f.Ground != "", "%+v", f)
			}
			if h.strict == "" {
				return
			}
			s.Codec = matrix.NoCodec
			assert.Contains(t, failures(checkOnly(t, s, matrix.Stdio, 5*time.Second, h.strict)), h.strict)
		})
	}
}

func TestAPeerThatOutlivesItsInputPasses(t *testing.T) {
	t.Parallel()
	findings := checkOnly(t, child(t, "outside", "lingers"), matrix.Stdio, 2*time.Second, "extra/exits")
	requireFailures(t, nil, findings)
	require.Contains(t, find(t, findings, "stdio", "extra/exits").Detail, "still running 500ms after")
}

func TestTheEndIsJudgedAfterACrash(t *testing.T) {
	t.Parallel()
	findings := checkOnly(t, child(t, "outside", "crashes"), matrix.Stdio, 0, "result/opaque", "extra/drains")
	require.Equal(t, record.Pass, find(t, findings, "stdio", "extra/drains").Status)
}

func TestAPlainAgentIsToldJustThat(t *testing.T) {
	t.Parallel()
	findings := checkAll(t, child(t, "outside", "is a plain agent"))
	requireFailures(t, map[string]string{"subject/start": `check --program`, "subject/stop": `did not start`}, findings)
}

func TestMemoryThatLevelsOffIsToldFromALeak(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("another process's memory is read only on Linux")
	}
	for name, want := range map[string]record.Status{"correct": record.Pass, "fills a cache": record.Pass, "keeps a fifth of each reply": record.Fail} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := find(t, checkOnly(t, child(t, "outside", name), matrix.Stdio, 0, "extra/steady-memory"), "stdio", "extra/steady-memory")
			assert.Equal(t, want, f.Status, f.Detail)
			assert.False(t, f.Required)
		})
	}
}

func TestChosenCasesAloneAreReported(t *testing.T) {
	t.Parallel()
	// This subject fails result/plain only among others, so the mix must be the usual one.
	findings := checkOnly(t, child(t, "outside", "tires of a case"), matrix.Stdio, 0, "wire/interleaved")
	require.Len(t, findings, 1)
	requireFailures(t, map[string]string{"wire/interleaved": `"ok":true`}, findings)
}
