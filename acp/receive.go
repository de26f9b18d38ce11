package acp

import (
	"cmp"
	"encoding/json"
	"reflect"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/peer"
)

// paramsOf holds params to the schema, whether they came as bytes or as a value.
// Only a value of some other type, or one with a fault that may be tolerable,
// goes by way of JSON.
func paramsOf[P any](body peer.Body) (P, error) {
	var params P
	data := []byte(body.JSON)
	if data == nil {
		if given, ok := as[P](body.Value); ok {
			if changed, err := conform(reflect.ValueOf(&given).Elem()); err == nil && !changed.IsValid() {
				return given, nil
			}
		}
		var err error
		if body.Value == nil {
			data = []byte("{}")
		} else if data, err = codec.Std().Append(nil, body.Value); err != nil {
			return params, err
		}
	}
	err := decoder{strict: true}.decode(data, &params)
	return params, err
}

// A reply is how a result is decoded by this package and not by the codec, which
// would tolerate nothing. The results that are timed must not have such a method.
//
// It is passed to Call inside an interface. A codec decodes into the pointer
// that it finds there, and a transport of values puts the result in its place.
type reply[R any] struct {
	result R
	fault  error
}

func (r *reply[R]) UnmarshalJSON(data []byte) error {
	_, holdsUnion := any(&r.result).(json.Unmarshaler)
	d := decoder{strict: true, floats: !holdsUnion}
	if d.decode(data, &r.result) == nil {
		return nil
	}
	// Unlike params, a result may be null, or leave out a scalar or an array that is required.
	var result R
	d.strict = false
	if err := d.decode(data, &result); err != nil {
		r.fault = err
	} else {
		r.result, r.fault = complete(result)
	}
	return nil
}

// resultOf holds to the schema what Call has left in place of a new reply.
func resultOf[R any](got any) (R, error) {
	if r, decoded := got.(*reply[R]); decoded {
		return r.result, r.fault
	}
	if given, ok := as[R](got); ok {
		if result, err := complete(given); err == nil {
			return result, nil
		}
	}
	var r reply[R]
	data, err := codec.Std().Append(nil, got)
	if err == nil {
		err = r.UnmarshalJSON(data)
	}
	return r.result, cmp.Or(err, r.fault)
}

// as returns v if it is a T, or what it points to if that is.
func as[T any](v any) (T, bool) {
	if p, ok := v.(*T); ok && p != nil {
		return *p, true
	}
	t, ok := v.(T)
	return t, ok
}
