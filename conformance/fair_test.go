package conformance_test

import (
	"cmp"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/conformance"
	"github.com/acp-bench/acp-bench/internal/matrix"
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

func dying(exchange) string { exit(errors.New("cannot code it")); return "" }

func stamping(x exchange) string {
	stamped := strings.Replace(x.reply, `"result": { "ok": true }`, `"result": {"ok": true, "_meta": {"by": 1}}`, 1)
	return strings.NewReplacer(`"result": {}`, `"result": {"_meta": {"by": 1}}`, `{"text":`, `{"_meta": {"by": 1}, "text":`,
		`"result": {"ok": true, "_meta": {"mine": 1`, `"result": {"ok": true, "_meta": {"by": 1, "mine": 1`).Replace(stamped)
}

const isNew = `.*note: this case is new`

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
			say:    func(x exchange) string { return cmp.Or(x.reply, errorIf(x.method == "", "null", -32700)) },
			strict: "wire/blank",
		},
		"answers a blank line twice": {
			say: func(x exchange) string {
				return cmp.Or(x.reply, strings.Repeat(errorIf(x.method == "", "null", -32700), 2))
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
			caught: map[string]string{"error/data": `with data {"uri":"x"}`, "error/opaque-data": `a refusal`},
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
			caught: map[string]string{"wire/ids": `id "7" \(this part of the case is new\).*never sent`},
		},
		"takes the first id that it sees": {
			say:    when(`{"id":1}`, func(x exchange) string { return strings.Replace(x.reply, x.id, "1", 1) }),
			caught: map[string]string{"wire/id-place": `never sent` + isNew},
		},
		"splits lines at U+2028": {
			say:    when("\u2028", func(exchange) string { return strings.Repeat(errorIf(true, "null", -32700), 2) }),
			caught: map[string]string{"wire/line-ends": isNew},
		},
		"takes false for nothing": {
			say:    replacing(`"result": false`, `"result": null`),
			caught: map[string]string{"wire/falsy": `wanted: the result false` + isNew},
		},
		"dies of a surrogate": {say: when(`\ud83d"}`, dying), caught: map[string]string{"wire/surrogate": `cannot code it` + isNew}},
		"dies of a bad byte":  {say: when("\xff", dying), caught: map[string]string{"wire/bad-utf8": `cannot code it` + isNew}},
		"echoes a bad byte":   {say: replacing("\ufffd", "\xff"), caught: map[string]string{"wire/bad-utf8": `not UTF-8`}},
		"cannot parse a bad byte": {
			say: func(x exchange) string { return cmp.Or(errorIf(!utf8.ValidString(x.line), "null", -32700), x.reply) },
		},

		"stamps in place": {
			say:    replacing(`"mine": 1`, `"mine": 1, "by": 1`),
			caught: map[string]string{"alias/kept-nested": `"by": 1` + isNew},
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
			findings := conformance.CheckOnly(t.Context(), s, matrix.Stdio, 0, quickCases...)
			requireFailures(t, h.caught, findings)
			for _, f := range findings {
				if f.Case != "extra/hook-once" && h.caught[f.Case] == "" {
					assert.Equal(t, slices.Contains(h.no, f.Case), f.Status == conformance.Fail, "%+v", f)
				}
				assert.Equal(t, f.Required && f.Status == conformance.Fail, f.Ground != "", "%+v", f)
			}
			if h.strict == "" {
				return
			}
			assert.Equal(t, h.strict != "subject/start", find(t, findings, "stdio", h.strict).Lenient)
			s.Outside = false
			assert.Contains(t, failures(conformance.CheckOnly(t.Context(), s, matrix.Stdio, 5*time.Second, h.strict)), h.strict)
		})
	}
}

func TestAPeerThatOutlivesItsInputPasses(t *testing.T) {
	t.Parallel()
	findings := conformance.CheckOnly(t.Context(), child(t, "outside", "lingers"), matrix.Stdio, 2*time.Second, "extra/exits")
	requireFailures(t, nil, findings)
	require.Contains(t, find(t, findings, "stdio", "extra/exits").Detail, "still running 500ms after")
}

func TestTheEndIsJudgedAfterACrash(t *testing.T) {
	t.Parallel()
	findings := conformance.CheckOnly(t.Context(), child(t, "outside", "crashes"), matrix.Stdio, 0, "result/opaque", "extra/drains")
	require.Equal(t, conformance.Pass, find(t, findings, "stdio", "extra/drains").Status)
}

func TestAnOlderGoSubjectMaySkipNewCases(t *testing.T) {
	t.Parallel()
	s := child(t, "outside", "is older")
	s.Outside = false
	require.Equal(t, conformance.Skip, find(t, conformance.CheckOnly(t.Context(), s, matrix.Stdio, 0, "alias/kept"), "stdio", "alias/kept").Status)
}

func TestAPlainAgentIsToldJustThat(t *testing.T) {
	t.Parallel()
	findings, err := conformance.Check(t.Context(), child(t, "outside", "is a plain agent"))
	require.NoError(t, err)
	requireFailures(t, map[string]string{"subject/start": `it is an ACP agent, but has no _bench methods`}, findings)
	for _, f := range findings {
		require.NotRegexp(t, "did not start|cannot start", f.Detail)
	}
}
