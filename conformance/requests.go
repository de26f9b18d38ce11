package conformance

import (
	"fmt"
	"strings"
	"sync"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/peer"
)

// What the driver's own cases send.

func always(s script) func([]*testCase) script { return func([]*testCase) script { return s } }

var (
	unknownMethod = request{method: "_bench/unknown", want: code(peer.CodeMethodNotFound)}

	withoutMethod = request{
		frame:     func(id string, _ []byte) []byte { return []byte(`{"jsonrpc":"2.0","id":` + id + `,"params":{}}`) },
		want:      code(peer.CodeInvalidRequest),
		mayBeNull: true,
	}

	batch = request{
		method: contract.MethodHello,
		frame:  func(_ string, f []byte) []byte { return fmt.Appendf(nil, "[%s]", f) },
		want: want{
			text:    "error -32600 with id null",
			accepts: func(r *reply) bool { return r.id == nullID && r.failedWith(peer.CodeInvalidRequest) },
		}.orOutside(want{
			text:    "error -32600, or an array with the reply",
			accepts: func(r *reply) bool { return r.inArray || r.failedWith(peer.CodeInvalidRequest) },
		}),
		mayBeNull: true,
		batch:     true,
	}

	replyOrParseError = want{
		text:    "one valid reply: under its id, or error -32700 with id null",
		accepts: func(r *reply) bool { return r.id != nullID || r.failedWith(peer.CodeParse) },
	}.orStyle(anError)
)

func notification(params string) request {
	return request{
		frame:  verbatim(`{"jsonrpc":"2.0","method":"_bench/unknown","params":` + params + `}`),
		silent: true, want: unknownMethod.want,
	}
}

// blank is a line with no request on it, which an outside subject may call a parse error.
func blank(line string) request {
	w := code(peer.CodeParse)
	return request{frame: verbatim(line), silent: true, want: w.orOutside(want{text: w.text, tolerates: w.accepts})}
}

func withID(id string) request {
	return request{method: contract.MethodHello, id: id, want: want{text: "a result with id " + id, accepts: anyResult.accepts}}
}

func (r request) forBuiltIn() request {
	r.builtIn = true
	return r
}

func (r request) asNew() request {
	r.want.text += " (this part of the case is new)"
	return r
}

// spelled is a request written out in full, with ID for its id.
func spelled(text string) request {
	frame := func(id string, _ []byte) []byte { return []byte(strings.Replace(text, "ID", id, 1)) }
	return request{frame: frame, want: want{text: "a result for " + visible([]byte(text)), accepts: anyResult.accepts}}
}

// rejected is a frame whose id cannot be read. Over http its refusal is a status,
// which the client turns into the matching error.
func rejected(frame string, n int) request {
	w := code(n)
	w.text += " with id null"
	return request{frame: verbatim(frame), id: nullID, want: w}
}

// keep returns the requests that load a value under a key, and that get it back.
func keep(key string, appendValue func([]byte) []byte) (load, get request) {
	head := fmt.Sprintf(`{"key":%q,"value":`, key)
	params := append(appendValue([]byte(head)), '}')
	return request{method: contract.MethodLoad, params: params, want: anyResult},
		request{method: contract.MethodGet, params: mustEncode(contract.Get{Key: key}), want: resultBytes(params[len(head) : len(params)-1])}
}

func literal(value string) func([]byte) []byte {
	return func(b []byte) []byte { return append(b, value...) }
}

// kept is keep for an object with its key and n bytes of text.
func kept(key string, n int) (load, get request) {
	return keep(key, func(b []byte) []byte { return append(appendProse(append(b, `{"text":"`+key...), n), `"}`...) })
}

// loadThenGet wants each value back as it went in.
func loadThenGet(key string, values ...string) (s script) {
	for i, value := range values {
		load, get := keep(fmt.Sprint(key, i), literal(value))
		s = append(s, []request{load}, []request{get})
	}
	return s
}

// survives is loadThenGet for a value that a subject may refuse or mend.
func survives(key, value string) script {
	load, get := keep(key, literal(value))
	load.want, load.mayBeNull, get.want = replyOrParseError, true, anyReply
	return script{{load}, {get}}
}

// large is made once for all subjects. One may refuse a value of this size, if it says so.
var large = sync.OnceValue(func() script {
	load, get := kept("suite/large", 12<<20)
	load.want, get.want = load.want.orStyle(anError), get.want.orStyle(anError)
	return script{{load}, {get}}
})
