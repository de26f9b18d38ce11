package payloads

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/internal/jsonscan/jsondiff"
	"github.com/acp-bench/acp-bench/internal/jsonscan/jsonread"
	"github.com/acp-bench/acp-bench/peer"
)

// Verify returns nil if a frame is the right reply to a request for p. The order
// of members and the spelling of numbers and strings are free; matching the id
// is left to the caller. Its errors quote no values, which may be secret.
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
	r, err := parseReply(frame)
	if err != nil {
		return err
	}
	switch p.Form {
	case contract.Plain, contract.Preencoded, contract.Stamped, contract.Sealed, contract.Hooked:
		if r.failed {
			return fmt.Errorf("want a result, got error %d", r.code)
		}
		return p.verifyResult(r.body, allowances)
	case contract.ErrorData:
		if err := r.wantError(contract.ErrorCode); err != nil {
			return err
		}
		if r.body == nil { // null data may be left out
			r.body = []byte("null")
		}
		return jsondiff.Compare("error.data", p.JSON, r.body)
	case contract.FailEarly, contract.FailLate:
		if err := r.wantError(peer.CodeInternal); err != nil {
			return err
		}
		return verifyNotLate(r.body)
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
	if members, _ := membersOf(data); members["late"] != nil {
		return errors.New("the refusal has data.late: the check passed a value that the codec then refused")
	}
	return nil
}

type reply struct {
	failed bool
	code   int
	body   []byte // the result, or the error's data if it has any
}

func (r reply) wantError(code int) error {
	switch {
	case !r.failed:
		return fmt.Errorf("want error %d, got a result", code)
	case r.code != code:
		return fmt.Errorf("want error %d, got error %d", code, r.code)
	}
	return nil
}

func parseReply(frame []byte) (reply, error) {
	members, err := parseFrame("reply", frame)
	switch {
	case err != nil:
		return reply{}, err
	case string(members["jsonrpc"]) != `"2.0"` || members["id"] == nil:
		return reply{}, errors.New(`the reply lacks "jsonrpc":"2.0" or an id`)
	case (members["result"] == nil) == (members["error"] == nil):
		return reply{}, errors.New("the reply must have exactly one of result and error")
	case members["result"] != nil:
		return reply{body: members["result"]}, nil
	}
	members, err = membersOf(members["error"])
	r := reply{failed: true, body: members["data"]}
	if err != nil || json.Unmarshal(members["code"], &r.code) != nil || !bytes.HasPrefix(members["message"], []byte(`"`)) {
		return reply{}, errors.New("the reply's error lacks an integer code or a message")
	}
	return r, nil
}

func parseFrame(what string, frame []byte) (map[string][]byte, error) {
	members, err := membersOf(frame)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the %s is malformed: %w", what, err)
	case !utf8.Valid(frame):
		return nil, fmt.Errorf("the %s is not valid UTF-8", what)
	case bytes.IndexByte(bytes.TrimSpace(frame), '\n') >= 0:
		return nil, fmt.Errorf("the %s is more than one line", what)
	}
	return members, nil
}

func membersOf(object []byte) (map[string][]byte, error) {
	members, count := map[string][]byte{}, 0
	err := jsonscan.Members(object, func(name, value []byte) {
		members[string(name)] = value
		count++
	})
	if err == nil && count > len(members) {
		err = errors.New("a member is repeated")
	}
	return members, err
}
