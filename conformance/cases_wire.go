package conformance

import (
	"fmt"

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
		Name: "wire/unknown-method",
		Why:  "a newer client probes for methods, and a notification has nobody to answer",
		Script: always(script{{
			{frame: verbatim(`{"jsonrpc":"2.0","method":"_bench/unknown","params":{}}`), silent: true, want: unknownMethod.want},
			unknownMethod,
		}}),
	},
	{
		Name: "wire/blank",
		Why:  "Windows pipes and people at a terminal send CRLF and empty lines",
		Script: always(script{{
			{frame: verbatim(""), silent: true, want: code(peer.CodeParse)},
			{frame: verbatim("\r"), silent: true, want: code(peer.CodeParse)},
			{method: contract.MethodHello, frame: func(_ string, f []byte) []byte { return append(f, '\r') }, want: anyResult},
		}}),
		On: []matrix.Path{matrix.Stdio},
	},
	{
		Name: "wire/ids",
		Why:  "a caller finds its reply by id, so one that is rounded or taken for none is lost",
		Script: always(script{
			{withID(`0`)}, {withID(`-1`)}, {withID(`9223372036854775807`)},
			{withID(`null`)}, {withID(`""`)}, {withID(`"a\"b\\c\n\u00e9\ud83d\ude00"`)},
		}),
		On: ofBytes,
	},
	{
		Name:   "wire/malformed",
		Why:    "a sender that gets no word of a broken line waits forever",
		Script: always(script{{rejected(`{"jsonrpc":"2.0","method":`, peer.CodeParse)}}),
		On:     ofBytes,
	},
	{
		Name: "wire/invalid",
		Why:  "valid JSON need not be a request, and ACP v1 has no batches",
		Script: always(script{
			{rejected(`42`, peer.CodeInvalidRequest)},
			{withoutMethod},
			{rejected(`[{"jsonrpc":"2.0","id":"batch","method":"_bench/hello","params":{}}]`, peer.CodeInvalidRequest)},
		}),
		On: ofBytes,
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

func always(s script) func([]*testCase) script { return func([]*testCase) script { return s } }

var (
	unknownMethod = request{method: "_bench/unknown", want: code(peer.CodeMethodNotFound)}

	withoutMethod = request{
		frame:     func(id string, _ []byte) []byte { return []byte(`{"jsonrpc":"2.0","id":` + id + `,"params":{}}`) },
		want:      code(peer.CodeInvalidRequest),
		mayBeNull: true,
	}
)

func withID(id string) request {
	return request{method: contract.MethodHello, id: id, want: want{text: "a result with id " + id, accepts: anyResult.accepts}}
}

// rejected is a frame whose id cannot be read. Over http its refusal is a status,
// which the client turns into the matching error.
func rejected(frame string, n int) request {
	w := code(n)
	w.text += " with id null"
	return request{frame: verbatim(frame), id: nullID, want: w}
}

// kept returns the requests that load an object with its key and n bytes of text,
// and that get it back.
func kept(key string, n int) (load, get request) {
	head := fmt.Sprintf(`{"key":%q,"value":`, key)
	params := append(appendProse([]byte(head+`{"text":"`+key), n), `"}}`...)
	return request{method: contract.MethodLoad, params: params, want: anyResult},
		request{method: contract.MethodGet, params: mustEncode(contract.Get{Key: key}), want: resultBytes(params[len(head) : len(params)-1])}
}

func large() script {
	load, get := kept("suite/large", 12<<20)
	return script{{load}, {get}}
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
		case c.Handler == nil || c.isGuarantee():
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
