// Package persite checks a response by encoding only what could be bad: an
// untyped result, error data, and the open fields of a known result type. The
// bulk of a typed result is strings, which it never touches. The price is a
// hand-written site for every open field of the protocol.
package persite

import (
	"encoding/json"
	"errors"
	"reflect"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/peer"
)

// Strategy is the check at each site. The zero value is ready to use.
type Strategy struct{}

// Prepare encodes what is open in r, discards the bytes and hands on the value.
// The stamp is in _meta by now, and is checked with it.
func (Strategy) Prepare(c codec.Codec, r *peer.Response) (peer.Outgoing, error) {
	if r.Error != nil {
		return r.Value(), check(c, r.Error.Data)
	}
	// Of a codec that states no rules, not even a string is known to be safe.
	if _, ok := c.(codec.Predictable); ok {
		if settled, err := trySites(c, r.Result); settled {
			return r.Value(), err
		}
	}
	return r.Value(), check(c, r.Result)
}

// trySites encodes all the sites of a known result in one call.
func trySites(c codec.Codec, result any) (settled bool, err error) {
	if v := reflect.ValueOf(result); v.Kind() == reflect.Pointer && v.IsNil() {
		return false, nil
	}
	s := pool.Get().(*sites)
	s.depth = 2 // a pointer and a struct
	if settled = s.ofPointer(result) || s.ofValue(result); len(s.list) > 0 {
		err = encode(c, s.batch())
	}
	s.release()
	if err == nil {
		return settled, nil
	}
	// The batch may be deeper than the result, and refused for that alone.
	// Only an unsupported type is sure to be the result's own fault.
	_, settled = errors.AsType[*json.UnsupportedTypeError](err)
	return settled, err
}

func check(c codec.Codec, v any) error {
	if v == nil {
		return nil
	}
	return encode(c, v)
}

func encode(c codec.Codec, v any) error {
	r := peer.Response{Result: v}
	trial, err := r.Encode(c)
	trial.Discard()
	return err
}
