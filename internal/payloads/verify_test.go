package payloads

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/contract"
)

func TestVerify(t *testing.T) {
	const (
		stamp   = `"` + contract.StampKey + `":` + contract.StampValue
		refusal = `"error":{"code":-32603,"message":"m","data":{"details":"d"}}`
	)
	untyped := func(json string) Payload { return Payload{JSON: []byte(json)} }
	as := func(form contract.Form, json string) Payload { return Payload{Form: form, JSON: []byte(json)} }
	recorded := Payload{Method: acp.MethodTerminalOutput, JSON: []byte(`{"output":"x","truncated":false,"exitStatus":null,"new":1}`)}
	for _, tc := range []struct {
		payload     Payload
		reply, want string
	}{
		{untyped(`{"a":1,"b":"é<"}`), `"result":{"b":"\u00e9\u003c", "a":1}`, ""},
		{untyped(`[100,0,0.5,1e21,0.10000000000000001]`), `"result":[1.0E+2,-0.0,5e-1,1000000000000000000000,0.1]`, ""},
		{untyped(`9007199254740993`), `"result":9007199254740993.0`, ""},
		{untyped(`9007199254740993`), `"result":9007199254740992`, "result: the number differs"},
		{untyped(`9007199254740993`), `"result":9.007199254740992e15`, "result: the number differs"},
		{untyped(`18446744073709551617`), `"result":18446744073709551616`, "result: the number differs"},
		{untyped(`[10]`), `"result":[-10]`, "result[0]: the number differs"},
		{untyped(`1e999`), `"result":2e999`, "result: the number differs"},
		{untyped(`0.5`), `"result":0.05`, "result: the number differs"},
		{untyped(`{"a":[{"b":"secret"}]}`), `"result":{"a":[{"b":"secure!"}]}`, "result.a[0].b: the text differs from byte 4 on (want 6 bytes, got 7)"},
		{untyped(`{"sk-12345":true}`), `"result":{"sk-12345":false}`, "result.(a name of 8 bytes): the boolean differs"},
		{untyped(`{"a":null}`), `"result":{}`, "result.a: missing"},
		{untyped(`{}`), `"result":{"a":null}`, "result.a: not in the payload"},
		{untyped(`[1,2]`), `"result":[1]`, "result: want 2 elements, got 1"},
		{untyped(`[]`), `"result":null`, "result: want an array, got null"},
		{untyped(`1`), refusal, "want a result, got error -32603"},

		{recorded, `"result":{"new":1,"output":"x","truncated":false,"exitStatus":null}`, ""},
		{recorded, `"result":{"output":"x","truncated":false}`, ""},
		{recorded, `"result":{"output":"x"}`, "result.truncated: missing"},

		{as(contract.Stamped, `{"a":1}`), `"result":{"a":1,"_meta":{` + stamp + `}}`, ""},
		{as(contract.Stamped, `{"_meta":{"k":1}}`), `"result":{"_meta":{` + stamp + `,"k":1}}`, ""},
		{as(contract.Stamped, `{"_meta":{"k":1}}`), `"result":{"_meta":{` + stamp + `}}`, "result._meta.k: missing"},
		{as(contract.Stamped, `{"a":1}`), `"result":{"a":1}`, "result._meta: missing"},

		{as(contract.ErrorData, `[1]`), `"error":{"code":-32002,"message":"m","data":[1]}`, ""},
		{as(contract.ErrorData, `[1]`), `"error":{"code":-32002,"message":"m"}`, "error.data: want an array, got null"},
		{as(contract.ErrorData, `[1]`), refusal, "want error -32002, got error -32603"},
		{as(contract.ErrorData, `[1]`), `"result":[1]`, "want error -32002, got a result"},

		{as(contract.FailEarly, `1`), refusal, ""},
		{as(contract.FailLate, `1`), `"error":{"code":-32603,"message":"m"}`, ""},
		{as(contract.FailLate, `1`), `"result":[1,null]`, "want error -32603, got a result"},
		{as(contract.FailLate, `1`), `"error":{"code":-32603,"message":"m","data":{"late":true}}`,
			"the refusal has data.late: the check passed a value that the codec then refused"},
		{as(contract.FailLate, `1`), `"result":null,` + refusal, "the subject sent a reply with both result and error"},
		{as(contract.FailLate, `1`), `"error":{"code":"-32603","message":"m"}`, "the subject sent an error that is not an object with an integer code and a message"},

		{untyped(`1`), `"result":2,"result":1`, "the subject sent a line with \"result\" twice"},
		{untyped(`1`), `"result":`, "the subject sent a line that is not a JSON object (invalid JSON at byte 34)"},
		{untyped(`1`), "\n\"result\":1", "the subject sent a frame of several lines"},
		{untyped(`"\ufffd"`), "\"result\":\"\xff\"", "the subject sent a line that is not UTF-8"},
	} {
		err := tc.payload.Verify([]byte(`{"jsonrpc":"2.0","id":1,` + tc.reply + "}\n"))
		if tc.want == "" {
			assert.NoError(t, err, tc.reply)
		} else {
			assert.EqualError(t, err, tc.want, tc.reply)
		}
	}
	assert.ErrorContains(t, untyped(`1`).Verify([]byte(`{"id":1,"result":1}`)), "jsonrpc")
}

func TestOnlyOutsideSubjectsMayAddToMeta(t *testing.T) {
	for _, tc := range []struct{ payload, result, want string }{
		{`{"a":1}`, `{"a":1,"_meta":{"by":1}}`, ""},
		{`{"_meta":null}`, `{"_meta":{"by":1}}`, ""},
		{`{"_meta":{"k":1}}`, `{"_meta":{"by":1,"k":1}}`, ""},
		{`{"_meta":{"k":1}}`, `{"_meta":{"by":1}}`, "result._meta.k: missing"},
		{`{"_meta":{"k":{}}}`, `{"_meta":{"k":{"by":1}}}`, "result._meta.k.by: not in the payload"},
		{`{"a":{}}`, `{"a":{"_meta":{"by":1}}}`, "result.a._meta: not in the payload"},
		{`{"_meta":7}`, `{"_meta":{"by":1}}`, "result._meta: want a number, got an object"},
		{`{}`, `{"_meta":7}`, "result._meta: not in the payload"},
		{`{}`, `{"by":1}`, "result.by: not in the payload"},
		{`null`, `{"_meta":{"by":1}}`, "result: want null, got an object"},
	} {
		p, frame := Payload{JSON: []byte(tc.payload)}, []byte(`{"jsonrpc":"2.0","id":1,"result":`+tc.result+`}`)
		assert.Error(t, p.Verify(frame), tc.result)
		if tc.want == "" {
			assert.NoError(t, p.VerifyOutside(frame), tc.result)
		} else {
			assert.EqualError(t, p.VerifyOutside(frame), tc.want)
		}
	}
}
