package suite

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
)

// A script is what the driver sends for one case. The requests of a round go
// out without waiting, and the next round follows once all are answered.
type script [][]request

// A request is one frame to send, and what should come of it.
type request struct {
	frame  string // with $ID, $METHOD and $PARAMS for the next three; [usual] if empty
	id     string // as JSON; the matcher picks one if it is empty
	method string
	params string // {} if empty
	// encoded, if set, is the frame with that id, made once for all subjects.
	encoded json.RawMessage

	want want
	// silent says that no reply is due, though as many as allowed may come. Then want
	// tells its replies from others that have a null id.
	silent  bool
	allowed int
	// mayBeNull lets the reply have a null id, in place of the one sent.
	mayBeNull bool
	// mayLoseID takes a reply with any id for the answer to this request.
	mayLoseID bool
	// only, if set, says whether to send it.
	only func(*session) bool
}

const (
	usual        = `{"jsonrpc":"2.0","id":$ID,"method":"$METHOD","params":$PARAMS}`
	notification = `{"jsonrpc":"2.0","method":"$METHOD","params":$PARAMS}`
)

func (r request) encode(id string) json.RawMessage {
	if r.encoded != nil {
		return r.encoded
	}
	frame := strings.Replace(cmp.Or(r.frame, usual), "$ID", id, 1)
	frame = strings.Replace(frame, "$METHOD", r.method, 1)
	return json.RawMessage(strings.Replace(frame, "$PARAMS", cmp.Or(r.params, "{}"), 1))
}

// forProgram turns a request for a subject into one that a program can be sent:
// its ping, with the params tucked into _meta, to which any valid reply will do.
func (r request) forProgram(p *driver.Program) request {
	if slices.Contains([]string{contract.MethodHello, contract.MethodLoad, contract.MethodGet}, r.method) {
		r.method = p.Ping
		if !r.mayBeNull { // or else its want says which errors may lose the id
			r.want = anyReply
		}
	}
	// An agent may take every method that starts so for an extension of its own.
	r.method = strings.TrimPrefix(r.method, "_")
	r.encoded = nil

	meta := p.Meta
	if r.params != "" {
		meta = strings.TrimSuffix(`"acp-bench/params":`+r.params+","+meta, ",")
	}
	if meta != "" {
		r.params = `{"_meta":{` + meta + `}}`
	}
	return r
}

func (r request) when(only func(*session) bool) request {
	r.only = only
	return r
}

// probe follows every case, to show that the next request is still answered.
var probe = request{
	method: contract.MethodHello,
	want:   want{text: "a result for the next request", accepts: anyResult.accepts, vital: true},
}

// request asks a subject to act out the case.
func (c *testCase) request() request {
	if c.Stage != nil {
		return asking(c.Name, held)
	}
	return asking(c.Name, c.Want)
}

func asking(name string, w want) request {
	return request{method: contract.MethodCase, params: string(mustEncode(contract.Case{Name: name})), want: w}
}

// inTurn is a script that sends each request once the one before is answered. One
// that wants silence is followed by a probe, which gives a reply the time to come.
func inTurn(requests ...request) (s script) {
	for _, r := range requests {
		round := []request{r}
		if r.silent {
			round = append(round, probe)
		}
		s = append(s, round)
	}
	return s
}

// hello is a request that any subject can answer, in a frame of the case's own.
func hello(frame string) request {
	return request{frame: frame, method: contract.MethodHello, want: anyResult}
}

func withID(id string) request {
	return request{method: contract.MethodHello, id: id, want: anyResult}
}

// unanswered is a frame that must get no reply.
func unanswered(frame, method, params string) request {
	return request{frame: frame, method: method, params: params, silent: true, mayBeNull: true, want: anyReply}
}

// rejected is a frame that must get an error, under its id if that can be read.
func rejected(frame string, n int) request {
	return request{frame: frame, want: code(n), mayBeNull: true}
}

// keep returns the requests that load a value under a key, and that get it back.
func keep(key, value string) (load, get request) {
	head := fmt.Sprintf(`{"key":"suite/%s"`, key)
	return request{method: contract.MethodLoad, params: head + `,"value":` + value + "}", want: anyResult},
		request{method: contract.MethodGet, params: head + "}", want: result(value)}
}

// keepText is keep for an object with its key and n bytes of text.
func keepText(key string, n int) (load, get request) {
	return keep(key, string(append(appendProse([]byte(`{"text":"`+key), n), `"}`...)))
}

// echo wants each value back as it went in. One that is no object is kept from
// a subject that could not return it.
func echo(key string, values ...string) (s script) {
	for i, value := range values {
		load, get := keep(fmt.Sprint(key, i), value)
		fits := func(s *session) bool { return value[0] == '{' || !s.process.Hello.ObjectResults }
		s = append(s, inTurn(load.when(fits), get.when(fits))...)
	}
	return s
}

// survives is echo for a value that a subject may refuse or mend.
func survives(key, value string) script {
	load, get := keep(key, value)
	load.want, load.mayBeNull, get.want = replyOrParseError, true, anyReply
	return inTurn(load, get)
}
