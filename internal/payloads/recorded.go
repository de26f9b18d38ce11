package payloads

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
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
	e, err := jsonscan.ReadStrict(frame)
	switch {
	case err != nil:
		return fmt.Errorf("the subject sent %w", err)
	case string(jsonscan.Text(e.Method)) != p.CallMethod():
		return fmt.Errorf("the %s lacks its method", p.Form)
	case (e.ID != nil) != (p.Form == contract.Request):
		return errors.New("a request must have an id, and a notification none")
	case e.Params == nil: // as null is sent
		e.Params = []byte("null")
	}
	return jsondiff.Compare("params", p.JSON, e.Params)
}
