package payloads

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/jsonscan/jsondiff"
)

// newTyped returns a pointer to a new value of ACP's type for p, or nil if it has none.
func (p Payload) newTyped() (v any, what string) {
	if p.Form.IsCall() {
		return acp.NewParams(p.Method), "the params"
	}
	return acp.NewResult(p.Method), "a result"
}

// Typed reports whether ACP has a type to hold p in.
func (p Payload) Typed() bool {
	v, _ := p.newTyped()
	return v != nil
}

// Survives reports whether p is still itself once it is held and encoded.
func (p Payload) Survives() bool {
	value, err := p.Value()
	if err != nil {
		return false
	}
	encoded, err := codec.Std().Append(nil, value)
	return err == nil && jsondiff.Compare("", p.JSON, encoded) == nil
}

// CallMethod returns the method under which a notification or request is sent.
func (p Payload) CallMethod() string { return cmp.Or(p.Method, contract.UntypedCall) }

func (p Payload) verifyCall(frame []byte) error {
	members, err := parseFrame(string(p.Form), frame)
	if err != nil {
		return err
	}
	var method string
	switch {
	case string(members["jsonrpc"]) != `"2.0"` || json.Unmarshal(members["method"], &method) != nil || method != p.CallMethod():
		return fmt.Errorf(`the %s lacks "jsonrpc":"2.0" or its method`, p.Form)
	case (members["id"] != nil) != (p.Form == contract.Request):
		return errors.New("a request must have an id, and a notification none")
	case members["params"] == nil: // as null is sent
		members["params"] = []byte("null")
	}
	return jsondiff.Compare("params", p.JSON, members["params"])
}
