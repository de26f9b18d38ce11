package payloads

import (
	"errors"
	"fmt"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/internal/jsonscan/jsondiff"
	"github.com/acp-bench/acp-bench/internal/jsonscan/jsonread"
	"github.com/acp-bench/acp-bench/peer"
)

// Verify returns nil if a frame is the right reply to a request for p: one line of
// JSON-RPC whose result is p, with the stamp if the form is stamped. For the form
// error, p is the data of error -32002. The failing forms get -32603, without data.late.
//
// The order of members and the spelling of numbers and strings are free; matching
// the id is left to the caller. Its errors quote no values, which may be secret.
func (p Payload) Verify(frame []byte) error { return p.verify(frame) }

// VerifyOutside is Verify for an outside subject, which may add members to a
// result's own _meta.
func (p Payload) VerifyOutside(frame []byte) error {
	if p.verify(frame) == nil { // which can be told from the bytes alone
		return nil
	}
	return p.verify(frame, jsondiff.AllowAddedMeta)
}

func (p Payload) verify(frame []byte, allowances ...jsondiff.Adjustment) error {
	if p.Form.IsCall() {
		return p.verifyCall(frame)
	}
	r, err := jsonscan.ReadReply(frame)
	if err != nil {
		return fmt.Errorf("the subject sent %w", err)
	}
	switch p.Form {
	case contract.Plain, contract.Preencoded, contract.Stamped, contract.Sealed, contract.Hooked:
		if r.Error != nil {
			return fmt.Errorf("want a result, got error %d", r.Code)
		}
		return p.verifyResult(r.Result, allowances)
	case contract.ErrorData:
		if err := wantError(r, contract.ErrorCode); err != nil {
			return err
		}
		if r.Data == nil { // null data may be left out
			r.Data = []byte("null")
		}
		return jsondiff.Compare("error.data", p.JSON, r.Data)
	case contract.FailEarly, contract.FailLate:
		if err := wantError(r, peer.CodeInternal); err != nil {
			return err
		}
		return verifyNotLate(r.Data)
	}
	return fmt.Errorf("unknown form %q", p.Form)
}

func (p Payload) verifyResult(result []byte, adjustments []jsondiff.Adjustment) error {
	if p.Form == contract.Stamped {
		adjustments = append([]jsondiff.Adjustment{addStamp}, adjustments...)
	}
	err := jsondiff.Compare("result", p.JSON, result, adjustments...)
	if err == nil || p.Form == contract.Preencoded || acp.NewResult(p.Method) == nil {
		return err
	}
	// A result's type has no place for unknown members or optional nulls, so a
	// subject that holds one rightly leaves them out.
	held, undecodable := p.Value()
	if undecodable != nil {
		return err
	}
	return jsondiff.Compare("result", encode(nil, held), result, adjustments...)
}

func addStamp(want, _ any) {
	object, ok := want.(map[string]any)
	if !ok {
		return
	}
	if object["_meta"] == nil {
		object["_meta"] = map[string]any{}
	}
	if meta, ok := object["_meta"].(map[string]any); ok {
		stamp, _ := jsonread.New([]byte(contract.StampValue)) // a valid constant
		meta[contract.StampKey] = stamp.Verbatim()
	}
}

func verifyNotLate(data []byte) error {
	if jsonscan.Lookup(data, "late") != nil {
		return errors.New("the refusal has data.late: the check passed a value that the codec then refused")
	}
	return nil
}

func wantError(r jsonscan.Reply, code int) error {
	switch {
	case r.Error == nil:
		return fmt.Errorf("want error %d, got a result", code)
	case r.Code != code:
		return fmt.Errorf("want error %d, got error %d", code, r.Code)
	}
	return nil
}
