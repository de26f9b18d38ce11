package suite

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/peer"
)

// handlerCases are those in which a handler does something, and the reply is judged.
var handlerCases = []*testCase{
	{
		Name:      "result/plain",
		Why:       "a check that refuses good results is no use",
		Ground:    protocol,
		Handler:   returns(object{"ok": true}),
		Want:      result(`{"ok":true}`),
		Essential: true,
	},
	{
		Name:    "result/nil",
		Why:     "a reply with neither result nor error is not a reply",
		Ground:  protocol,
		Handler: returns(nil),
		Want:    result(`null`).orStyle(emptyObject),
	},
	{
		Name:    "result/text",
		Why:     "files and terminals hold every character, and some bytes that are none",
		Ground:  rightValue,
		Handler: returns("\"quoted\" \x00 \u2028 😀 \xff"),
		Want:    result(`"\"quoted\" \u0000 \u2028 😀 \ufffd"`).orFair("a string with a quote, NUL, U+2028 and an emoji", awkwardText),
	},
	{
		Name:    "result/raw-bad-utf8",
		Why:     "raw JSON is copied unread, and one bad byte makes a strict client drop the line",
		Handler: returns(json.RawMessage("{\"text\":\"a\xffb\"}")),
		Want:    result(`{"text":"a\ufffdb"}`).orFair("", mended).orRefused(),
	},
	{
		Name:    "result/raw-invalid",
		Why:     "a proxy returns whatever it was sent, even if that was cut short",
		Handler: returns(json.RawMessage(`{"ok":tr`)),
		Want:    refused,
	},
	{
		Name:    "result/raw-multiline",
		Why:     "raw JSON read from a file is usually indented, and a newline ends a frame",
		Handler: returns(json.RawMessage(indented)),
		Want:    result(`{"ok":true}`).orStyle(anError),
	},
	{
		Name:      "result/opaque",
		Why:       "an untyped result can hold anything, and the encoder finds out last",
		Ground:    rightValue,
		Handler:   returns(object{"value": opaque}),
		Want:      refused,
		Essential: true,
	},
	{
		Name:    "result/nan",
		Why:     "0/0 has no JSON form: null would be a wrong answer, and NaN a broken line",
		Ground:  rightValue,
		Handler: returns(object{"value": math.NaN()}),
		Want:    refused,
	},
	{
		Name:    "result/bad-number",
		Why:     "a number kept as text is written without quotes, whatever the text is",
		Ground:  rightValue,
		Handler: returns(object{"value": json.Number("1,000")}),
		Want:    refused,
	},
	{
		Name:    "result/cycle",
		Why:     "following a cycle overflows the stack, which ends the process",
		Handler: returns(cycle()),
		Want:    refused,
		Costly:  true,
	},
	{
		Name:    "result/pointer-cycle",
		Why:     "a type can be free of opaque fields and still have values with no end",
		Handler: returns(ring()),
		Want:    refused,
		Costly:  true,
	},
	{
		Name:    "result/bad-key",
		Why:     "a check that looks only at a map's values misses its keys",
		Ground:  rightValue,
		Handler: returns(map[struct{ X, Y int }]string{{1, 2}: "point"}),
		Want:    refused,
	},
	{
		Name:    "result/late",
		Why:     "an encoder that streams has sent a megabyte by the time that it fails",
		Handler: func() (any, error) { return []any{string(appendProse(nil, 1<<20)), opaque}, nil },
		Want:    refused,
		Costly:  true,
	},
	{
		Name:    "result/hook-fails",
		Why:     "a value's own encoder can refuse it, whatever its type says",
		Handler: returnsHook(func() ([]byte, error) { return nil, errors.New("no JSON form") }),
		Want:    refused,
	},
	{
		Name:    "result/hook-panics",
		Why:     "a hook runs after the handler has returned, outside any guard around it",
		Handler: returnsHook(func() ([]byte, error) { panic("no JSON form") }),
		Want:    refused,
	},
	{
		Name:    "result/hook-goexit",
		Why:     "a hook that ends its goroutine leaves nothing to recover, and nobody to reply",
		Handler: returnsHook(func() ([]byte, error) { runtime.Goexit(); return nil, nil }),
		Want:    refused,
	},
	{
		Name:    "result/hook-invalid",
		Why:     "fast encoders trust what a hook emits",
		Handler: returnsHook(emits(`{"ok":`)),
		Want:    refused,
	},
	{
		Name:    "result/hook-trailing",
		Why:     "text after a hook's value can leave the line valid and change what it says",
		Ground:  rightValue,
		Handler: returnsHook(emits(`true,"extra":true`)),
		Want:    refused,
	},
	{
		Name:    "result/hook-multiline",
		Why:     "a hook may indent its output, and a newline ends a frame",
		Handler: returnsHook(emits(indented)),
		Want:    result(`{"ok":true}`).orStyle(anError),
	},
	{
		Name:    "typed/converted",
		Why:     "a check that ignores hooks refuses values that the encoder can write",
		Ground:  rightValue,
		Handler: returns(fileWith(object{"tags": set{{1}: true, {2}: true}})),
		Want:    result(`{"content":"x","_meta":{"tags":[1,2]}}`).orStyle(anError),
	},
	{
		Name:    "typed/opaque",
		Why:     "a result of a known type still has _meta, which can hold anything",
		Ground:  rightValue,
		Handler: returns(fileWith(object{"value": opaque})),
		Want:    refused,
	},
	{
		Name:    "typed/nan",
		Why:     "a float is of a safe type and can still have no JSON form",
		Ground:  rightValue,
		Handler: returns(fileWith(object{"value": math.NaN()})),
		Want:    refused,
	},
	{
		Name:    "typed/cycle",
		Why:     "a check or encoder made for known types needs its own bound on depth",
		Handler: returns(fileWith(cycle())),
		Want:    refused,
		Costly:  true,
	},
	{
		Name:    "typed/extended",
		Why:     "a struct inherits the marker or encoder of a type it embeds, but has more fields",
		Ground:  rightValue,
		Handler: returns(&extended{acp.ReadTextFileResponse{Content: "x"}, opaque}),
		Want:    refused,
	},
	{
		Name:    "typed/nil",
		Why:     "a nil pointer has a known type, and no fields to check",
		Ground:  protocol,
		Handler: returns((*acp.ReadTextFileResponse)(nil)),
		Want:    result(`null`).orStyle(test(emptyObject).or(anError)),
	},
	{
		Name:    "error/data",
		Why:     "callers act on an error's code and data",
		Ground:  rightValue,
		Handler: failsWith(notFound(object{"uri": "x"})),
		Want:    failure(codeNotFound, `{"uri":"x"}`),
	},
	{
		Name:    "error/wrapped",
		Why:     "an error gains context on its way up, and must keep its code",
		Ground:  rightValue,
		Handler: failsWith(fmt.Errorf("opening x: %w", notFound(object{"uri": "x"}))),
		Want:    failure(codeNotFound, `{"uri":"x"}`).orStyle(anotherError),
	},
	{
		Name:    "error/with-result",
		Why:     "a handler can return both, and a reply can hold only one",
		Ground:  protocol,
		Handler: func() (any, error) { return object{"value": opaque}, notFound(object{"uri": "x"}) },
		Want:    failure(codeNotFound, `{"uri":"x"}`).orStyle(anotherError),
	},
	{
		Name:    "error/awkward-message",
		Why:     "a message quotes file names and output, newlines and bad bytes included",
		Handler: failsWith(&peer.Error{Code: codeNotFound, Message: "no \"x\"\r\n\xff"}),
		Want:    code(codeNotFound).orStyle(anError),
	},
	{
		Name:      "error/opaque-data",
		Why:       "error data is where a handler puts whatever object it had in hand",
		Ground:    rightValue,
		Handler:   failsWith(notFound(opaque)),
		Want:      refused,
		Essential: true,
	},
	{
		Name:    "error/nan-data",
		Why:     "a check that is strict about results may be lax about the data of errors",
		Ground:  rightValue,
		Handler: failsWith(notFound(object{"value": math.NaN()})),
		Want:    refused,
	},
	{
		Name: "error/validation",
		Why:  "an SDK builds the data of this error itself, from whatever its validator had in hand",
		Handler: func() (any, error) {
			return nil, peer.InvalidParams(json.Unmarshal([]byte(`{"path":7}`), new(acp.ReadTextFileRequest)))
		},
		Want: code(peer.CodeInvalidParams).orFair("an error", anError),
	},
	{
		Name:    "error/invalid-raw-data",
		Why:     "error data is often another service's reply, passed on unread",
		Ground:  rightValue,
		Handler: failsWith(notFound(json.RawMessage(`{"uri":`))),
		Want:    refused,
	},
	{
		Name:    "error/plain",
		Why:     "an ordinary error's text is all that the caller has to go on",
		Ground:  protocol,
		Handler: failsWith(errors.New("boom")),
		Want:    ordinaryError(`{"details":"boom"}`, "boom"),
	},
	{
		Name:    "error/json-text",
		Why:     "an error that wraps a service's JSON reply should keep its structure",
		Ground:  protocol,
		Handler: failsWith(errors.New(`{"reason":"quota"}`)),
		Want:    ordinaryError(`{"reason":"quota"}`, "reason", "quota"),
	},
	{
		Name:    "error/json-text-multiline",
		Why:     "error text that is passed on as JSON may be indented",
		Handler: failsWith(errors.New(strings.TrimSpace(indented))),
		Want:    ordinaryError(`{"ok":true}`, "ok", "true"),
	},
	{
		Name:    "error/unprintable",
		Why:     "the code that reports a failure is the last place where one is expected",
		Handler: failsWith(unprintable{}),
		Want: failure(peer.CodeInternal, `{"details":"<unprintable suite.unprintable>"}`).
			orFair("error -32603", internalError).orStyle(anError),
		Essential: true,
	},
	{
		Name:    "error/typed-nil",
		Why:     "a nil pointer in an error is not a nil error, and has no code to read",
		Ground:  rightValue,
		Handler: failsWith((*peer.Error)(nil)),
		Want:    refused,
	},
	{
		Name:    "handler/panic",
		Why:     "one bad request must not end every other",
		Handler: panicsWith("boom"),
		Want:    refused,
	},
	{
		Name:    "handler/panic-unprintable",
		Why:     "printing what was recovered can panic again, and fmt lets that one through",
		Handler: panicsWith(unprintable{}),
		Want:    refused,
	},
	{
		Name:    "handler/panic-cycle",
		Why:     "printing what was recovered can overflow the stack",
		Handler: panicsWith(cycle()),
		Want:    refused,
	},
	{
		Name:    "handler/goexit",
		Why:     "a handler can end its goroutine with nothing to recover, as t.Fatal does",
		Handler: func() (any, error) { runtime.Goexit(); return nil, nil },
		Want:    refused,
	},
}
