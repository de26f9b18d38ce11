package conformance

import (
	"bytes"
	"slices"

	"github.com/acp-bench/acp-bench/internal/contract"
)

// A script is what the driver sends for one case. The requests of a round go
// out without waiting, and the next round follows once all are answered.
type script [][]request

// A request is one frame to send, and what should come of it.
type request struct {
	method string
	params []byte // {} if nil
	id     string // as JSON; the session picks one if it is empty
	// frame, if set, makes what is sent from the well-formed request.
	frame func(id string, wellFormed []byte) []byte

	want want
	// silent says that no reply is due. Then want recognises one that comes anyway,
	// and may tolerate it.
	silent bool
	// mayBeNull lets the reply have a null id, in place of the one sent.
	mayBeNull bool
	// mayLoseID takes a reply with any id for a wrong answer to this request.
	mayLoseID bool
	// builtIn keeps the request from outside subjects.
	builtIn bool
	// batch lets an outside subject put its reply in an array.
	batch bool
}

func (r request) encode(id string) []byte {
	params := r.params
	if params == nil {
		params = []byte("{}")
	}
	head := `{"jsonrpc":"2.0","id":` + id + `,"method":"` + r.method + `","params":`
	frame := bytes.Join([][]byte{[]byte(head), params, []byte("}")}, nil)
	if r.frame != nil {
		return r.frame(id, frame)
	}
	return frame
}

// verbatim is a request's frame when that is a fixed text.
func verbatim(text string) func(string, []byte) []byte {
	return func(string, []byte) []byte { return []byte(text) }
}

// probe follows every case, to show that the next request is still answered.
var probe = request{
	method: contract.MethodHello,
	want:   want{text: "a result for the next request", accepts: anyResult.accepts, vital: true},
}

// held is what a staged case wants. A report that says otherwise is no breach.
var held = want{text: "a report that it holds", accepts: func(r *reply) bool { return r.report().Held }, vital: true}

// asking asks a subject to act out a case.
func asking(name string, w want) request {
	return request{method: contract.MethodCase, params: mustEncode(contract.Case{Name: name}), want: w}
}

func (c *testCase) request() request {
	if c.Stage != nil {
		return asking(c.Name, held)
	}
	return asking(c.Name, c.Want)
}

func (c *testCase) script(passed []*testCase) script {
	if c.Script != nil {
		return append(slices.Clip(c.Script(passed)), []request{probe})
	}
	return script{{c.request()}, {probe}}
}
