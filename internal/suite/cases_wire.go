package suite

import (
	"fmt"
	"slices"
	"sync"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/peer"
)

// wireCases are sent by the driver. Most use only the four methods that every
// subject has, and cannot be skipped. Those that want silence come before those
// that want an error with a null id, so that a stray one fails the case that caused it.
var wireCases = []*testCase{
	unknownCase,
	{
		Name: "wire/large",
		Why:  "a file or an image can be longer than a line reader's default limit",
		Play: func(s *session, c *testCase) bool { return s.play(c, large()) },
		On:   ofBytes,
	},
	{
		Name: "wire/blank",
		Why:  "Windows pipes and people at a terminal send CRLF and empty lines",
		Script: script{{
			{frame: "\n\r", silent: true, allowed: 2, mayBeNull: true, want: want{text: "silence", fair: code(peer.CodeParse).accepts}},
			hello(usual + "\r"),
		}},
		On: onStdio,
	},
	{
		Name: "wire/ids",
		Why:  "a caller finds its reply by id, so one that is rounded or taken for none is lost",
		Script: inTurn(
			withID(`0`), withID(`-1`), withID(`9007199254740991`),
			withID(`""`), withID(`"7"`), withID(`"a\"b\\c\n\u00e9\ud83d\ude00"`),
			withID(`9223372036854775807`).when(func(s *session) bool { return !s.outside }),
			withID(`null`).when(func(s *session) bool { return s.spec.Program == nil || s.spec.Program.NullID }),
		),
		On: ofBytes,
	},
	{
		Name: "wire/id-place",
		Why:  "a reader that searches a line for its id finds one in the params, or misses its own",
		Script: inTurn(
			hello(`{"params":{"_meta":{"id":1}},"method":"$METHOD","jsonrpc":"2.0","id":$ID}`),
			hello(`{"jsonrpc":"2.0","method":"$METHOD","params":{"_meta":{"a":"id","b":"\"id\":2,"}},"id":$ID}`),
			hello(" { \"jsonrpc\" : \"2.0\" ,\t\"id\" : $ID , \"method\" : \"$METHOD\" , \"params\" : { } }"),
			unanswered(notification, methodUnknown, `{"id":3}`).when(copesWithUnknown),
		),
		On: ofBytes,
	},
	{
		Name: "wire/line-ends",
		Why:  "a reader that ends a line at U+2028, or at a closing brace, cuts a request in two",
		Script: slices.Concat(
			echo("line-ends", "{\"text\":\"a\u2028b\u2029c\u0085d"+`\n\r}\"}{\\"}`),
			inTurn(hello(usual+" ")),
		),
		On: ofBytes,
	},
	{
		Name:   "wire/falsy",
		Why:    "a test for a missing result that asks whether it is true loses these",
		Ground: rightValue,
		Script: echo("falsy", `false`, `0`, `""`, `[]`, `{}`, `{"a":false,"b":0,"c":"","d":[],"e":{}}`),
		On:     ofBytes,
		Echoes: true,
	},
	{
		Name:   "wire/nulls",
		Why:    "an encoder that leaves out unset fields also drops a null that was meant",
		Ground: rightValue,
		Script: echo("nulls", `{"a":null,"b":1}`, `{"a":[null,1,null]}`, `{"a":{"b":null},"c":[{"d":null}]}`, `[null]`),
		On:     ofBytes,
		Echoes: true,
	},
	{
		Name:     "wire/lists",
		Why:      "a list is made of whatever was registered, which JSON may not hold",
		Script:   askForLists(),
		Standard: true,
		On:       ofBytes,
	},
	{
		Name:   "wire/silent-notification",
		Why:    "a notification has nobody to answer, even if its handler fails",
		Ground: protocol,
		Script: inTurn(
			unanswered(notification, contract.MethodHello, ""),
			unanswered(notification, contract.MethodGet, `{"key":"suite/never-loaded"}`),
			unanswered(`{"jsonrpc":"2.0","method":"$METHOD","params":{"key":7,"cwd":7}}`, contract.MethodGet, ""),
		),
		On: ofBytes,
	},
	{
		Name:   "wire/stray-response",
		Why:    "a reply can come after its caller gave up, and two peers that answer each other's errors never stop",
		Ground: protocol,
		Script: inTurn(
			stray(`71`, `"result":{}`), stray(`"stray"`, `"result":null`), stray(`null`, `"result":{}`),
			stray(`72`, `"error":{"code":-32603,"message":"Internal error"}`),
			stray(`null`, `"error":{"code":-32700,"message":"Parse error"}`),
		),
		On: ofBytes,
	},
	{
		Name:   "wire/cancel",
		Why:    "a cancellation often crosses the reply, and must neither lose it nor bring another",
		Script: slices.Concat(cancelling(cancelACP, 80), cancelling(cancelMCP, 90)),
		On:     ofBytes,
	},
	{
		Name:   "wire/malformed",
		Why:    "a sender that gets no word of a broken line waits forever",
		Ground: protocol,
		Script: inTurn(rejected(`{"jsonrpc":"2.0","method":`, peer.CodeParse)),
		On:     ofBytes,
	},
	{
		Name:   "wire/invalid",
		Why:    "valid JSON need not be a request, and ACP v1 has no batches",
		Ground: protocol,
		Script: inTurn(
			rejected(`42`, peer.CodeInvalidRequest),
			rejected(`{"jsonrpc":"2.0","id":$ID,"params":{}}`, peer.CodeInvalidRequest),
			request{frame: "[" + usual + "]", method: contract.MethodHello, mayBeNull: true, want: batchRefused},
		),
		On: ofBytes,
	},
	{
		Name:   "wire/params",
		Why:    "params may be left out, and a dispatcher that takes them for an object fails outside any handler",
		Script: slices.Concat(oddParams(contract.MethodHello), oddParams(contract.MethodGet)),
		On:     ofBytes,
	},
	{
		Name: "wire/surrogate",
		Why:  "text that was cut in the middle of an emoji is valid JSON, and has no UTF-8 form",
		Script: slices.Concat(
			survives("surrogate", `{"text":"cut \ud83d"}`),
			survives("surrogate-name", `{"\ude00 cut":true}`),
			inTurn(request{method: `_bench/\ud83d`, want: replyOrParseError, mayBeNull: true, only: copesWithUnknown}),
		),
		On: ofBytes,
	},
	{
		Name: "wire/bad-utf8",
		Why:  "a reader that decodes strictly fails before it has a request to answer",
		Script: slices.Concat(
			survives("bad-utf8", "{\"text\":\"a\xffb\"}"),
			survives("cut-utf8", "{\"text\":\"cut \xf0\x9f\"}"),
		),
		On: ofBytes,
	},
	interleavedCase,
}

const (
	methodUnknown = "_bench/unknown"
	cancelACP     = "$/cancel_request"
	cancelMCP     = "notifications/cancelled"
)

var (
	unknownMethod = request{method: methodUnknown, want: code(peer.CodeMethodNotFound)}

	unknownCase = &testCase{
		Name:   "wire/unknown-method",
		Why:    "a newer client probes for methods, and a notification has nobody to answer",
		Ground: protocol,
		Script: script{{unanswered(notification, methodUnknown, ""), unknownMethod}},
	}

	interleavedCase = &testCase{
		Name: "wire/interleaved",
		Why:  "replies made at once share buffers and a writer, and one failure must not touch the rest",
		Play: interleave,
	}

	batchRefused = want{
		text:     "error -32600 with id null",
		accepts:  func(r reply) bool { return jsonscan.IsNull(r.ID) && r.failedWith(peer.CodeInvalidRequest) },
		fairText: "error -32600, or an array with the reply",
		fair:     func(r reply) bool { return r.inArray || r.failedWith(peer.CodeInvalidRequest) },
	}
)

// copesWithUnknown keeps one fault from failing every case that uses an unknown method.
func copesWithUnknown(s *session) bool {
	return s.outcomes[unknownCase] == nil || s.outcomes[unknownCase].passed()
}

// askForLists takes any reply, since a peer may have none of them.
func askForLists() (s script) {
	for _, method := range driver.ListMethods {
		s = append(s, []request{{method: method, want: anyReply, only: copesWithUnknown}})
	}
	return s
}

// stray is a response to nothing that the peer asked.
func stray(id, outcome string) request {
	r := unanswered(`{"jsonrpc":"2.0","id":$ID,`+outcome+`}`, "", "")
	r.id = id
	return r
}

// cancelling cancels a request that has been answered, one that was never sent, and
// one that may still be running. MCP lets the last go unanswered, and ACP does not.
func cancelling(method string, id int) script {
	cancel := func(id int) request {
		frame := fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":{"requestId":%d}}`, method, id)
		return unanswered(frame, "", "").when(copesWithUnknown)
	}
	running := request{method: contract.MethodHello, id: fmt.Sprint(id + 2), silent: method != cancelACP, allowed: 1, want: anyReply}
	return append(inTurn(withID(fmt.Sprint(id)), cancel(id), cancel(id+1)), []request{running, cancel(id + 2), probe})
}

// oddParams sends a method params that are not an object. JSON-RPC allows none, or
// an array. With any other the request is invalid, so its refusal may have a null id.
func oddParams(method string) (s script) {
	for i, params := range []string{``, `,"params":[]`, `,"params":["a",1]`, `,"params":null`, `,"params":7`, `,"params":"a"`} {
		frame := `{"jsonrpc":"2.0","id":$ID,"method":"$METHOD"` + params + `}`
		s = append(s, []request{{frame: frame, method: method, want: anyReply, mayBeNull: i >= 3}})
	}
	return s
}

// large is made once for all subjects. It starts just past the usual limit of 64KB,
// so that a failure shows which size was too much. A subject may refuse, if it says so.
var large = sync.OnceValue(func() (s script) {
	for i, size := range []int{70 << 10, 12 << 20} {
		load, get := keepText("large", size)
		load.id = fmt.Sprint(60 + i)
		load.encoded = load.encode(load.id)
		load.want.style, get.want.style = anError, anError
		s = append(s, inTurn(load, get)...)
	}
	return s
})

// isInterleaved reports whether the case's request takes part in wire/interleaved.
func (c *testCase) isInterleaved() bool { return c == unknownCase || slices.Contains(handlerCases, c) }

// interleave mixes values that differ from one another with the cases that have
// passed alone, so that a fault which is known already does not hide this one.
func interleave(s *session, self *testCase) bool {
	const (
		total, values = 1000, 25
		largeSize     = 80 << 10 // more than a pipe holds
	)
	var loads, gets, others, costly []request
	for i, size := 0, largeSize; i < values; i, size = i+1, 0 {
		load, get := keepText(fmt.Sprint(i), size)
		loads, gets = append(loads, load), append(gets, get)
	}
	for _, c := range s.cases {
		switch {
		case !c.isInterleaved() || !s.outcomes[c].passed():
		case c == unknownCase:
			others = append(others, unknownMethod)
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
	return s.play(self, script{loads, all})
}
