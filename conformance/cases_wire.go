package conformance

import (
	"fmt"
	"slices"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/peer"
)

var ofBytes = []matrix.Path{matrix.Stdio, matrix.WS, matrix.HTTP}

// wireCases are sent by the driver. They use only the four methods that every
// subject has, so none can be skipped. Those that want silence come before those
// that want an error with a null id, so that a stray one is charged to its cause.
var wireCases = []*testCase{
	{
		Name:   "wire/unknown-method",
		Why:    "a newer client probes for methods, and a notification has nobody to answer",
		Ground: protocol,
		Script: always(script{{notification(`{}`), unknownMethod}}),
	},
	{
		Name: "wire/blank",
		Why:  "Windows pipes and people at a terminal send CRLF and empty lines",
		Script: always(script{{
			blank(""), blank("\r"),
			{method: contract.MethodHello, frame: func(_ string, f []byte) []byte { return append(f, '\r') }, want: anyResult},
		}}),
		On:      onStdio,
		Lenient: true,
	},
	{
		Name: "wire/ids",
		Why:  "a caller finds its reply by id, so one that is rounded or taken for none is lost",
		Script: always(script{
			{withID(`0`)}, {withID(`-1`)}, {withID(`9223372036854775807`).forBuiltIn()},
			{withID(`null`)}, {withID(`""`)}, {withID(`"a\"b\\c\n\u00e9\ud83d\ude00"`)},
			{withID(`"7"`).asNew()}, {withID(`9007199254740991`)},
		}),
		On:      ofBytes,
		Lenient: true,
	},
	{
		Name: "wire/id-place",
		Why:  "a reader that searches a line for its id finds one in the params, or misses its own",
		Script: withUnknownMethod(notification(`{"id":3}`), script{
			{spelled(`{"params":{"_meta":{"id":1}},"method":"_bench/hello","jsonrpc":"2.0","id":ID}`)},
			{spelled(`{"jsonrpc":"2.0","method":"_bench/hello","params":{"_meta":{"a":"id","b":"\"id\":2,"}},"id":ID}`)},
			{spelled(" { \"jsonrpc\" : \"2.0\" ,\t\"id\" : ID , \"method\" : \"_bench/hello\" , \"params\" : { } }")},
		}),
		On:  ofBytes,
		New: true,
	},
	{
		Name: "wire/line-ends",
		Why:  "a reader that ends a line at U+2028, or at a closing brace, cuts a request in two",
		Script: always(append(
			loadThenGet("suite/line-ends", "{\"text\":\"a\u2028b\u2029c\u0085d"+`\n\r}\"}{\\"}`),
			[]request{spelled(`{"jsonrpc":"2.0","id":ID,"method":"_bench/hello","params":{}} `)},
		)),
		On:  ofBytes,
		New: true,
	},
	{
		Name:   "wire/falsy",
		Why:    "a test for a missing result that asks whether it is true loses these",
		Ground: rightValue,
		Script: always(loadThenGet("suite/falsy", `false`, `0`, `""`, `[]`, `{}`, `{"a":false,"b":0,"c":"","d":[],"e":{}}`)),
		On:     ofBytes,
		New:    true,
	},
	{
		Name:   "wire/malformed",
		Why:    "a sender that gets no word of a broken line waits forever",
		Ground: protocol,
		Script: always(script{{rejected(`{"jsonrpc":"2.0","method":`, peer.CodeParse)}}),
		On:     ofBytes,
	},
	{
		Name:    "wire/invalid",
		Why:     "valid JSON need not be a request, and ACP v1 has no batches",
		Ground:  protocol,
		Script:  always(script{{rejected(`42`, peer.CodeInvalidRequest)}, {withoutMethod}, {batch}}),
		On:      ofBytes,
		Lenient: true,
	},
	{
		Name: "wire/surrogate",
		Why:  "text that was cut in the middle of an emoji is valid JSON, and has no UTF-8 form",
		Script: withUnknownMethod(request{method: `_bench/\ud83d`, want: replyOrParseError, mayBeNull: true}, slices.Concat(
			survives("suite/surrogate", `{"text":"cut \ud83d"}`),
			survives("suite/surrogate-name", `{"\ude00 cut":true}`),
		)),
		On:  ofBytes,
		New: true,
	},
	{
		Name: "wire/bad-utf8",
		Why:  "a reader that decodes strictly fails before it has a request to answer",
		Script: always(slices.Concat(
			survives("suite/bad-utf8", "{\"text\":\"a\xffb\"}"),
			survives("suite/cut-utf8", "{\"text\":\"cut \xf0\x9f\"}"),
		)),
		On:  ofBytes,
		New: true,
	},
	{
		Name:   "wire/interleaved",
		Why:    "replies made at once share buffers and a writer, and one failure must not touch the rest",
		Script: interleaved,
	},
	{
		Name:   "wire/large",
		Why:    "a file or an image can be longer than a line reader's default limit",
		Script: func([]*testCase) script { return large() },
		On:     ofBytes,
	},
}

// withUnknownMethod adds r to s if the subject has dealt with a plain unknown
// method, so that one fault is not charged twice.
func withUnknownMethod(r request, s script) func([]*testCase) script {
	return func(passed []*testCase) script {
		if slices.ContainsFunc(passed, func(c *testCase) bool { return c.Name == "wire/unknown-method" }) {
			return append(slices.Clip(s), []request{r})
		}
		return s
	}
}

// interleaved mixes values that differ from one another with the cases that have
// passed alone, so that a fault which is known already does not hide this one.
func interleaved(passed []*testCase) script {
	const (
		total, values = 1000, 25
		largeSize     = 80 << 10 // more than a pipe holds
	)
	var loads, gets, others, costly []request
	for i := range values {
		size := 0
		if i == 0 {
			size = largeSize
		}
		load, get := kept(fmt.Sprint("suite/", i), size)
		loads, gets = append(loads, load), append(gets, get)
	}
	for _, c := range passed {
		switch {
		case c.Name == "wire/unknown-method":
			others = append(others, unknownMethod)
		case c.Handler == nil || c.isGuarantee() || slices.Contains(aliasCases, c):
		case c.Costly:
			costly = append(costly, c.request())
		default:
			others = append(others, c.request())
		}
	}

	all := make([]request, total)
	for i := range all {
		switch {
		case i%100 == 1 && i/100 < len(costly):
			all[i] = costly[i/100]
		case i%2 == 1 && len(others) > 0:
			all[i] = others[i/2%len(others)]
		default:
			all[i] = gets[i/2%values]
		}
	}
	return script{loads, all}
}
