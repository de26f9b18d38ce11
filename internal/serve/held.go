package serve

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/catalog/reference"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/typed"
)

// A Held is a payload in a handler's hands.
type Held struct {
	Size     int           // as JSON
	SealTime time.Duration // what sealing took, if it was done

	into    reflect.Type // what a caller takes the result as
	own     bool         // it is of a user's type, which may not come back whole from its JSON
	code    int          // of the error that is due, or 0 for a result
	inert   bool         // renewing it would only take time
	result  any
	failure error
	stamp   *peer.Stamp
	codec   codec.Codec

	// If method is set, result is no reply but the params of a call.
	method string
	id     peer.ID // zero for a notification
}

// Hold makes p ready for a peer with the options given to answer with.
func Hold(p payloads.Payload, opts peer.Options) (*Held, error) {
	value, err := p.Value()
	if err != nil {
		return nil, err
	}
	return holdValue(value, len(p.JSON), p, opts)
}

// holdValue is Hold for a value that has been made already. It needs no JSON in p.
func holdValue(value any, size int, p payloads.Payload, opts peer.Options) (*Held, error) {
	into := acp.NewResult(p.Method)
	if value == nil || p.Form == contract.Hooked { // peers send null for an empty result, whatever the method's type
		into = value
	}
	return hold(&Held{Size: size, into: pointee(into), result: value}, p, opts)
}

// HoldOwn is Hold for a value of a user's own shape, whose JSON is p.
func HoldOwn(value any, p payloads.Payload, opts peer.Options) (*Held, error) {
	return hold(&Held{Size: len(p.JSON), into: pointee(value), own: true, result: value}, p, opts)
}

// pointee returns the type that v points to or is, or for nil, any.
func pointee(v any) reflect.Type {
	switch t := reflect.TypeOf(v); {
	case t == nil:
		return reflect.TypeFor[any]()
	case t.Kind() == reflect.Pointer:
		return t.Elem()
	default:
		return t
	}
}

func hold(h *Held, p payloads.Payload, opts peer.Options) (_ *Held, err error) {
	h.codec = opts.Codec
	if p.Form.IsCall() {
		h.method = p.CallMethod()
	}
	if p.Form == contract.Request {
		h.id = requestID
	}
	if p.Form == contract.Stamped {
		h.stamp = &peer.Stamp{Key: contract.StampKey}
		if err := json.Unmarshal([]byte(contract.StampValue), &h.stamp.Value); err != nil {
			return nil, err
		}
	}
	if _, ok := opts.Strategy.(typed.Strategy); ok && p.Form == contract.Sealed {
		err = h.seal()
	}
	if floor, ok := opts.Codec.(reference.Floor); ok {
		err = h.encodeFor(floor)
	}
	if p.Form == contract.ErrorData {
		h.code = contract.ErrorCode
		h.result, h.failure = nil, &peer.Error{Code: h.code, Message: "Resource not found", Data: h.result}
	} else if p.Unencodable() {
		h.code = peer.CodeInternal
	}
	return h, err
}

// judgeCall takes what a call returned.
func (h *Held) judgeCall(err error) error {
	if e, ok := errors.AsType[*peer.Error](err); ok || err == nil {
		return h.judge(e)
	}
	return err
}

// judge takes a reply's error, or nil for a result.
func (h *Held) judge(got *peer.Error) error {
	switch {
	case got == nil && h.code != 0:
		return fmt.Errorf("wrong reply: want error %d, got a result", h.code)
	case got != nil && (h.code == 0 || got.Code != h.code):
		return fmt.Errorf("wrong reply: got error %d", got.Code)
	}
	return nil
}

// seal times the quickest of a few tries, since the first also pays for what is
// done once for a type, and any may meet the collector.
func (h *Held) seal() error {
	value := h.result
	for try := range 3 {
		start := time.Now()
		sealed, err := typed.Seal(h.codec, value)
		if err != nil {
			return err
		}
		if took := time.Since(start); try == 0 || took < h.SealTime {
			h.SealTime = took
		}
		h.result = sealed
	}
	return nil
}

func (h *Held) encodeFor(floor reference.Floor) error {
	stamped, err := h.Answer()
	if err != nil {
		return err
	}
	h.stamp = nil
	h.result, err = floor.Ready(stamped)
	return err
}

// Answer is the handler. It stamps as the peer would, because a connection's
// own stamp cannot change from one payload to the next.
func (h *Held) Answer() (any, error) {
	if h.stamp != nil {
		return h.stamp.Apply(h.codec, h.result)
	}
	return h.result, h.failure
}
